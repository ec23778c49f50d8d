import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/** Does what retention would. The arguments are a broker, and then pairs of a topic and the first offset to keep. */
public class DeleteRecords {
    public static void main(String[] args) throws Exception {
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", args[0]))) {
            for (int i = 1; i < args.length; i += 2) {
                var before = RecordsToDelete.beforeOffset(Long.parseLong(args[i + 1]));
                admin.deleteRecords(Map.of(new TopicPartition(args[i], 0), before)).all().get();
            }
        }
    }
}
