package unskew.lab;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hive.ql.exec.UDF;

/** Servers evaluate a call with a constant argument as they compile, so this disturbs one compilation. */
@SuppressWarnings("deprecation")
public final class Stumble extends UDF {
    private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();

    /** Returns 0. The first call with "fail" fails, and the first with a number sleeps so many milliseconds. */
    public long evaluate(String fault) throws InterruptedException {
        if (!SEEN.add(fault)) {
            return 0;
        }
        if (fault.equals("fail")) {
            throw new IllegalStateException("the lab fails this compilation");
        }
        Thread.sleep(Long.parseLong(fault));
        return 0;
    }
}
