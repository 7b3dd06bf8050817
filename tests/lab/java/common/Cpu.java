package unskew.lab;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import sun.management.ManagementFactoryHelper;

/** A clock for servers that run one task at a time. It counts a task's helper threads too. */
public final class Cpu {
    /** The process's CPU time, less that of the JIT compiler and the garbage collector, which all tasks share. */
    public static long nanos() {
        long total = ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
        for (long internal : ManagementFactoryHelper.getHotspotThreadMBean().getInternalThreadCpuTimes().values()) {
            total -= internal;
        }
        return total;
    }
}
