package unskew.lab;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** The file of JSON lines, named by the property lab.events, from which the lab reads loads and times. */
final class Events {
    static synchronized void append(String json) throws IOException {
        try (OutputStream out = new FileOutputStream(System.getProperty("lab.events"), true)) {
            out.write((json + "\n").getBytes(StandardCharsets.UTF_8));
        }
    }
}
