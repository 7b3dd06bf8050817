package unskew.lab;

import java.io.IOException;
import org.apache.tez.dag.history.DAGHistoryEvent;
import org.apache.tez.dag.history.logging.HistoryLoggingService;
import org.apache.tez.dag.history.logging.impl.HistoryEventJsonConversion;
import org.codehaus.jettison.json.JSONException;

/** Writes Tez's history events as they happen. Tez's own logger holds them until its session ends. */
public final class TezHistory extends HistoryLoggingService {
    public TezHistory() {
        super(TezHistory.class.getName());
    }

    @Override
    public void handle(DAGHistoryEvent event) {
        switch (event.getHistoryEvent().getEventType()) {
            case DAG_SUBMITTED:
            case VERTEX_INITIALIZED:
            case TASK_FINISHED:
                try {
                    Events.append(HistoryEventJsonConversion.convertToJson(event.getHistoryEvent()).toString());
                } catch (IOException | JSONException e) {
                    throw new IllegalStateException(e);
                }
                break;
            default:
                break;
        }
    }
}
