import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.hive.jdbc.HiveStatement;

/** Sends DIAGNOSE UNSKEW as a program would, and prints what it saw as lines of "KEY VALUE". */
public class DiagnoseClient {
    // The arguments are the URL, a statement whose probes are slow, and one whose probes are not.
    public static void main(String[] arguments) throws Exception {
        Class.forName("org.apache.hive.jdbc.HiveDriver");
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            System.out.println("cancel " + cancel(connection, arguments[1]));
            try (Statement statement = connection.createStatement()) {
                statement.setQueryTimeout(3);
                System.out.println("timeout " + outcome(statement, arguments[1]));
            }
            System.out.println("unparsed " + outcome(connection.createStatement(), "select from"));
            System.out.println("rows " + outcome(connection.createStatement(), arguments[2]));
        }
    }

    static String outcome(Statement statement, String sql) {
        try (ResultSet result = statement.executeQuery("diagnose unskew " + sql)) {
            StringBuilder rows = new StringBuilder();
            while (result.next()) {
                rows.append(result.getInt("rank")).append('/').append(result.getLong("left_rows")).append(';');
            }
            return rows.toString();
        } catch (SQLException e) {
            return e.getClass().getSimpleName() + " " + e.getSQLState();
        }
    }

    static String cancel(Connection connection, String sql) throws Exception {
        try (Statement statement = connection.createStatement()) {
            Thread canceller = new Thread(() -> {
                try {
                    do {
                        Thread.sleep(300);
                    } while (!((HiveStatement) statement).getQueryLog().toString().contains("measuring"));
                    statement.cancel();
                } catch (SQLException | InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
            canceller.setDaemon(true);
            canceller.start();
            String outcome = outcome(statement, sql);
            canceller.join(10000);
            return outcome;
        }
    }
}
