package unskew.lab;

import org.apache.hadoop.hive.ql.exec.MapJoinOperator;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunner;

/** Tells TaskTimer of a map task that joins, as does the job that hive.optimize.skewjoin adds. */
public final class MarkingRunner<K1, V1, K2, V2> extends MapRunner<K1, V1, K2, V2> {
    @Override
    public void configure(JobConf job) {
        super.configure(job);
        if (Utilities.getMapWork(job).getAllOperators().stream().anyMatch(MapJoinOperator.class::isInstance)) {
            TaskTimer.markMapJoin();
        }
    }
}
