package io.sidetrack.connect.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.MariaDb;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.StartsFirst;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs the descriptions that ship in {@code config/conformance}, against real servers. */
@OnRig
@StartsFirst
class RealSinksIT {
  @Test
  void everyShippedDescriptionPassesEveryCheck(Sandbox box) {
    Programs.require("psql");
    Programs.require("mariadb");
    Programs.require(
        "python3-pymongo", List.of("sh", "-c", "/usr/bin/python3 -c 'import pymongo'"));
    MariaDb mariaDb = box.own(MariaDb.launch());
    Map<String, String> variables = new HashMap<>(ConformanceRun.variablesOf(box.database()));
    variables.put("MONGO_ADDRESS", SharedServers.mongo().uri().replace("mongodb://", ""));
    variables.put("MYSQL_HOST", Ports.HOST);
    variables.put("MYSQL_TCP_PORT", Integer.toString(mariaDb.port()));
    variables.put("MYSQL_DATABASE", MariaDb.NAME);
    variables.put("MYSQL_USER", MariaDb.NAME);
    variables.put("MYSQL_PWD", mariaDb.password());

    ConformanceRun run =
        ConformanceRun.of(
            box,
            Stream.of("debezium-postgres.yaml", "debezium-mariadb.yaml", "mongodb.yaml")
                .map(ExampleConfigs.FOLDER.resolve("conformance")::resolve)
                .toList(),
            variables);

    assertThat(run.exit()).as(run.out() + run.err()).isZero();
    assertThat(run.out()).doesNotContain("skipped");
    assertThat(run.table("Debezium JDBC on PostgreSQL"))
        .contains("bad-records pass", "23514: ", "looks-like-outage pass missing-table: ");
    assertThat(run.table("Debezium JDBC on MariaDB"))
        .contains("bad-records pass", "23000", "22003", "looks-like-outage pass 45000");
    assertThat(run.table("MongoDB")).contains("bad-records pass", "looks-like-outage pass 121: ");
  }
}
