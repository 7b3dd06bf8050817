package unskew.lab;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.hive.ql.exec.CommonJoinOperator;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator;
import org.apache.hadoop.hive.ql.exec.Operator;
import org.apache.hadoop.hive.ql.exec.OperatorUtils;
import org.apache.hadoop.hive.ql.exec.ReduceSinkOperator;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.hive.ql.io.HiveKey;
import org.apache.hadoop.hive.ql.plan.MapWork;
import org.apache.hadoop.hive.ql.plan.TableScanDesc;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputCollector;
import org.apache.hadoop.mapred.MapTask;

/**
 * Hadoop's map output buffer, counting the rows it is handed for each reducer and side of a join.
 * MapReduce's own counters add the sides together.
 */
public final class CountingCollector<K, V> extends MapTask.MapOutputBuffer<K, V> {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final ObjectNode record = JSON.createObjectNode();
    private final Map<Byte, long[]> rowsByTag = new HashMap<>();
    private int reducers;
    private boolean join;

    @Override
    public void init(MapOutputCollector.Context context) throws IOException, ClassNotFoundException {
        super.init(context);
        JobConf job = context.getJobConf();
        reducers = job.getNumReduceTasks();
        Operator<?> reducer = Utilities.getReduceWork(job).getReducer();
        join = reducer instanceof CommonJoinOperator;

        record.put("job", context.getMapTask().getJobID().toString());
        record.put("reducers", reducers).put("join", join);
        describeInputs(Utilities.getMapWork(job));
        ArrayNode outputs = record.putArray("outputs");
        for (FileSinkOperator sink : OperatorUtils.findOperators(reducer, FileSinkOperator.class)) {
            outputs.add(sink.getConf().getDirName().toUri().getPath());
        }
    }

    @Override
    public synchronized void collect(K key, V value, int partition) throws IOException {
        super.collect(key, value, partition);
        if (join) {
            // Hive ends a join's key with a tag: the number of the side it came from.
            HiveKey bytes = (HiveKey) key;
            byte tag = bytes.getBytes()[bytes.getLength() - 1];
            rowsByTag.computeIfAbsent(tag, unused -> new long[reducers])[partition]++;
        }
    }

    @Override
    public void flush() throws IOException, ClassNotFoundException, InterruptedException {
        super.flush();
        record.set("rows", JSON.valueToTree(rowsByTag));
        Events.append(JSON.writeValueAsString(record));
    }

    /** A table has an alias. An earlier job's output has only its folder. */
    private void describeInputs(MapWork map) {
        ArrayNode inputs = record.putArray("inputs");
        map.getAliasToWork().forEach((name, scan) -> {
            TableScanDesc table = (TableScanDesc) scan.getConf();
            for (ReduceSinkOperator sink : OperatorUtils.findOperators(scan, ReduceSinkOperator.class)) {
                ObjectNode input = inputs.addObject();
                input.put("tag", String.valueOf(sink.getConf().getTag()));
                input.put("alias", table == null ? null : table.getAlias());
                ArrayNode folders = input.putArray("folders");
                map.getPathToAliases().forEach((folder, names) -> {
                    if (names.contains(name)) {
                        folders.add(folder.toUri().getPath());
                    }
                });
            }
        });
    }
}
