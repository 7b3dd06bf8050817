package unskew.lab;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.tez.dag.app.AppContext;
import org.apache.tez.dag.history.DAGHistoryEvent;
import org.apache.tez.dag.history.HistoryEvent;
import org.apache.tez.dag.history.HistoryEventType;
import org.apache.tez.dag.history.logging.impl.HistoryEventJsonConversion;
import org.apache.tez.dag.history.recovery.RecoveryService;
import org.codehaus.jettison.json.JSONException;
import org.codehaus.jettison.json.JSONObject;

/**
 * Writes Tez's history events as they happen. Tez's own logger holds them until its session ends, and local
 * mode allows no other, so this takes the place of the recovery log, which is given the same events.
 */
public final class TezHistory extends RecoveryService {
    public TezHistory(AppContext context) {
        super(context);
    }

    @Override
    public void serviceInit(Configuration conf) {}

    @Override
    public void serviceStart() {}

    @Override
    public void serviceStop() {}

    @Override
    public void handle(DAGHistoryEvent event) throws IOException {
        switch (event.getHistoryEvent().getEventType()) {
            case DAG_SUBMITTED:
            case VERTEX_INITIALIZED:
            case TASK_ATTEMPT_STARTED:
            case TASK_ATTEMPT_FINISHED:
            case TASK_FINISHED:
                write(event.getHistoryEvent());
                break;
            default:
                break;
        }
    }

    private static void write(HistoryEvent event) throws IOException {
        try {
            JSONObject json = HistoryEventJsonConversion.convertToJson(event);
            if (event.getEventType() == HistoryEventType.TASK_ATTEMPT_FINISHED) {
                // The task's own event has them too.
                json.getJSONObject("otherinfo").remove("counters");
            }
            Events.append(json.put("cpuNanos", Cpu.nanos()).toString());
        } catch (JSONException e) {
            throw new IOException(e);
        }
    }
}
