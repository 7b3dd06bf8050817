package unskew.lab;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Times the MapReduce task of the calling thread. The local runner keeps no history of its own. */
public final class TaskTimer {
    private static final ThreadLocal<TaskTimer> CURRENT = new ThreadLocal<>();

    private final long started = System.nanoTime();
    private final long cpuAtStart = Cpu.nanos();
    private boolean mapJoin;

    public static void start() {
        CURRENT.set(new TaskTimer());
    }

    static void markMapJoin() {
        CURRENT.get().mapJoin = true;
    }

    public static void finish(String job, String phase) {
        TaskTimer timer = CURRENT.get();
        ObjectNode record = JsonNodeFactory.instance.objectNode();
        record.put("job", job).put("phase", phase).put("mapJoin", timer.mapJoin);
        record.put("nanos", System.nanoTime() - timer.started).put("cpuNanos", Cpu.nanos() - timer.cpuAtStart);
        try {
            Events.append(record.toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
