package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.simulation.BufferedTarget.Flaw;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** The steps that the scripted schedules of the buffered mode share. */
abstract class BufferedScheduleBase {
  static final TopicPartition ORDERS = Simulation.ORDERS;

  final SimulationSettings settings = new SimulationSettings();

  BufferedCluster cluster;
  Simulation sim;
  JournalContents journal;

  /** Starts a connector with two tasks, of which the second has the replay topic. */
  void start(BufferedSinkKind kind) {
    cluster = new BufferedCluster(kind, settings, new Random(0));
    sim = cluster.sim;
    journal = sim.kafka.validJournal;
    cluster.assign(cluster.startTask(), settings.partitions);
    cluster.assign(cluster.startTask(), List.of(BufferedCluster.REPLAY));
  }

  RecordAddress send(Flaw flaw) {
    return cluster.send(ORDERS, flaw);
  }

  /** Sends good records, enough to fill that many of S3's files. */
  void sendFiles(int files) {
    for (int i = 0; i < files * S3Model.FLUSH_SIZE; i++) {
      send(Flaw.NONE);
    }
  }

  /** Sends a file of good records and then a bad one, and waits until that is a dead letter. */
  RecordAddress trailingDeadLetter() {
    sendFiles(1);
    RecordAddress bad = send(Flaw.NULL_IN_REQUIRED);
    cluster.runUntil(cluster::isCaughtUp);
    assertThat(journal.caseOf(bad).state()).isEqualTo(OpenCase.State.DEAD);
    return bad;
  }

  void awaitNoCases() {
    cluster.runUntil(journal.cases::isEmpty);
  }

  List<RecordAddress> deadLetters() {
    return sim.history.deadLetters.stream().map(FailedRecord::origin).toList();
  }

  List<Event> events(Event.Type type) {
    return sim.kafka.events.stream().filter(event -> event.type() == type).toList();
  }

  void assertEachRecordOnce() {
    assertThat(ExactlyOnceCheck.complaintsAbout(cluster, Set.of())).isEmpty();
  }
}
