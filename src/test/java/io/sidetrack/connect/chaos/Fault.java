package io.sidetrack.connect.chaos;

import io.sidetrack.connect.rig.Child;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.utils.Utils;

/** Each fault does its harm, lets it last a while, mends it, and says what it did. */
enum Fault {
  KILL_WORKER {
    @Override
    String inject(Site environment, Random random) {
      int victim = random.nextInt(environment.workers.size());
      Worker worker = environment.workers.get(victim);
      worker.process().kill();
      sleepRandomly(random, 2 * Site.SESSION_TIMEOUT_MS);
      worker.start();
      return "kill -9 " + Site.name(victim);
    }
  },

  FREEZE_WORKER {
    @Override
    String inject(Site environment, Random random) {
      int victim = random.nextInt(environment.workers.size());
      Child process = environment.workers.get(victim).process();
      long from = System.currentTimeMillis();
      process.freeze();
      Utils.sleep(Site.SESSION_TIMEOUT_MS + 2000);
      sleepRandomly(random, Site.SESSION_TIMEOUT_MS);
      process.thaw();
      environment.freezes.add(new Site.Freeze(Site.name(victim), from, System.currentTimeMillis()));
      return "freeze " + Site.name(victim) + " past its session timeout";
    }
  },

  RESTART_BROKER {
    @Override
    String inject(Site environment, Random random) {
      Child process = environment.broker.process();
      return restart("the broker", process::kill, process::stop, environment.broker::start, random);
    }
  },

  RESTART_DATABASE {
    @Override
    String inject(Site environment, Random random) {
      Child process = environment.postgres.process();
      return restart(
          "PostgreSQL",
          process::kill,
          environment.postgres::stop,
          environment.postgres::start,
          random);
    }
  },

  PAUSE {
    @Override
    String inject(Site environment, Random random) {
      return interrupt(environment, "pause", random);
    }
  },

  STOP {
    @Override
    String inject(Site environment, Random random) {
      return interrupt(environment, "stop", random);
    }
  },

  RECONFIGURE {
    @Override
    String inject(Site environment, Random random) {
      return "reconfigure to " + environment.reconfigure(random) + " tasks";
    }
  };

  private static final int SHORT_MS = 3000;

  abstract String inject(Site environment, Random random);

  /** Deals from shuffled decks, so that even a short run meets every kind. */
  static List<Fault> schedule(int count, Random random) {
    List<Fault> schedule = new ArrayList<>();
    while (schedule.size() < count) {
      List<Fault> deck = new ArrayList<>(List.of(values()));
      Collections.shuffle(deck, random);
      schedule.addAll(deck);
    }
    return schedule.subList(0, count);
  }

  static void sleepRandomly(Random random, int atMostMs) {
    Utils.sleep(random.nextInt(atMostMs));
  }

  private static String restart(
      String server, Runnable crash, Runnable stop, Runnable start, Random random) {
    boolean crashes = random.nextBoolean();
    (crashes ? crash : stop).run();
    sleepRandomly(random, SHORT_MS);
    start.run();
    return (crashes ? "crash " : "restart ") + server;
  }

  private static String interrupt(Site environment, String request, Random random) {
    environment.call("PUT", "/" + request, null);
    sleepRandomly(random, SHORT_MS);
    environment.call("PUT", "/resume", null);
    return request + " and resume the connector";
  }
}
