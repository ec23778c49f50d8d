import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes interleaved transactions with Kafka's own client. The arguments are a broker and a topic. */
public class Transactions {
    static String topic;

    static KafkaProducer<String, String> producer(String broker, String name, String compression) {
        var producer = new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", broker, "transactional.id", topic + name, "compression.type", compression),
            new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        return producer;
    }

    static void send(KafkaProducer<String, String> producer, String value) throws Exception {
        producer.send(new ProducerRecord<>(topic, 0, "key", value)).get();
    }

    public static void main(String[] args) throws Exception {
        topic = args[1];
        try (var a = producer(args[0], "a", "none"); var b = producer(args[0], "b", "gzip")) {
            a.beginTransaction();
            b.beginTransaction();
            send(a, "aborted 1");
            send(b, "kept 1");
            // These make the transaction longer than one fetch.
            for (int i = 0; i < 5; i++) {
                send(a, "aborted " + "x".repeat(200_000));
            }
            send(b, null);
            send(b, "kept 2");
            a.abortTransaction();
            a.beginTransaction();
            send(a, "kept 3");
            b.commitTransaction();
            b.beginTransaction();
            send(b, "aborted 2");
            a.commitTransaction();
            a.beginTransaction();
            send(a, "kept 4");
            a.commitTransaction();
            b.abortTransaction();
        }
    }
}
