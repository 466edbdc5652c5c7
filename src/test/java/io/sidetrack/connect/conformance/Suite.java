package io.sidetrack.connect.conformance;

import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.Worker;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Runs sinks side by side on one worker, and each sink's checks one after another. */
record Suite(Worker worker, Set<Check> checks, Duration timeout, PrintWriter progress) {

  /** Starts a worker that has the plugins of all these sinks. */
  static Worker startWorker(Broker broker, List<SinkDescription> sinks) {
    List<Path> plugins = sinks.stream().flatMap(s -> s.plugins().stream()).distinct().toList();
    boolean needsRigSinks = sinks.stream().anyMatch(sink -> sink.plugins().isEmpty());
    return Worker.on(broker)
        .plugins(plugins, needsRigSinks)
        // After the crash, the group waits this long for the dead consumer.
        .set("consumer.session.timeout.ms", "10000")
        .set("config.providers", "env,file")
        .set(
            "config.providers.env.class",
            "org.apache.kafka.common.config.provider.EnvVarConfigProvider")
        .set(
            "config.providers.file.class",
            "org.apache.kafka.common.config.provider.FileConfigProvider")
        .start();
  }

  List<SinkReport> run(List<SinkDescription> sinks) {
    SharedCrash crash = new SharedCrash(worker, sinks.size());
    List<CompletableFuture<SinkReport>> running =
        sinks.stream()
            .map(
                sink ->
                    CompletableFuture.supplyAsync(
                        new SinkRun(this, sink, crash)::run,
                        work -> new Thread(work, sink.name()).start()))
            .toList();
    return running.stream().map(CompletableFuture::join).toList();
  }
}
