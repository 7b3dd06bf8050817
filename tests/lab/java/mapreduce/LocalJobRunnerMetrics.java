package org.apache.hadoop.mapred;

import unskew.lab.TaskTimer;

/** Hides Hadoop's class of this name, which the local runner calls on a task's thread as it starts and ends. */
final class LocalJobRunnerMetrics {
    LocalJobRunnerMetrics(JobConf conf) {}

    void launchMap(TaskAttemptID task) {
        TaskTimer.start();
    }

    void completeMap(TaskAttemptID task) {
        TaskTimer.finish(task.getJobID().toString(), "map");
    }

    void launchReduce(TaskAttemptID task) {
        TaskTimer.start();
    }

    void completeReduce(TaskAttemptID task) {
        TaskTimer.finish(task.getJobID().toString(), "reduce");
    }
}
