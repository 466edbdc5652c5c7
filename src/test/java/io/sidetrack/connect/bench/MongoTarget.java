package io.sidetrack.connect.bench;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Mongo;
import io.sidetrack.connect.rig.Order;
import java.util.Map;
import org.bson.Document;

/** MongoDB's own sink, and a MongoDB server that runs until this target is closed. */
final class MongoTarget implements Target {
  private final Mongo mongo = Mongo.launch();
  private final MongoDatabase database = mongo.database("bench");
  private MongoCollection<Document> orders;

  @Override
  public String name() {
    return "MongoDB";
  }

  @Override
  public Map<String, String> prepare(String topic) {
    database.drop();
    orders = Order.createCollection(database, topic);
    return ConnectorConfigs.mongo(mongo, database.getName(), topic);
  }

  @Override
  public boolean hasAtLeast(long rows) {
    return orders.estimatedDocumentCount() >= rows;
  }

  @Override
  public long rows() {
    return orders.countDocuments();
  }

  @Override
  public void close() {
    mongo.close();
  }
}
