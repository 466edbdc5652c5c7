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
    String strike(Site site, Random random) {
      int victim = random.nextInt(site.workers.size());
      Worker worker = site.workers.get(victim);
      worker.process().kill();
      linger(random, 2 * Site.SESSION_TIMEOUT_MS);
      worker.start();
      return "kill -9 " + Site.name(victim);
    }
  },

  FREEZE_WORKER {
    @Override
    String strike(Site site, Random random) {
      int victim = random.nextInt(site.workers.size());
      Child process = site.workers.get(victim).process();
      long from = System.currentTimeMillis();
      process.freeze();
      Utils.sleep(Site.SESSION_TIMEOUT_MS + 2000);
      linger(random, Site.SESSION_TIMEOUT_MS);
      process.thaw();
      site.freezes.add(new Site.Freeze(Site.name(victim), from, System.currentTimeMillis()));
      return "freeze " + Site.name(victim) + " past its session timeout";
    }
  },

  RESTART_BROKER {
    @Override
    String strike(Site site, Random random) {
      Child process = site.broker.process();
      return restart("the broker", process::kill, process::stop, site.broker::start, random);
    }
  },

  RESTART_DATABASE {
    @Override
    String strike(Site site, Random random) {
      Child process = site.postgres.process();
      return restart(
          "PostgreSQL", process::kill, site.postgres::stop, site.postgres::start, random);
    }
  },

  PAUSE {
    @Override
    String strike(Site site, Random random) {
      return interrupt(site, "pause", random);
    }
  },

  STOP {
    @Override
    String strike(Site site, Random random) {
      return interrupt(site, "stop", random);
    }
  },

  RECONFIGURE {
    @Override
    String strike(Site site, Random random) {
      return "reconfigure to " + site.reconfigure(random) + " tasks";
    }
  };

  private static final int SHORT_MS = 3000;

  abstract String strike(Site site, Random random);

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

  static void linger(Random random, int atMostMs) {
    Utils.sleep(random.nextInt(atMostMs));
  }

  private static String restart(
      String server, Runnable crash, Runnable stop, Runnable start, Random random) {
    boolean crashes = random.nextBoolean();
    (crashes ? crash : stop).run();
    linger(random, SHORT_MS);
    start.run();
    return (crashes ? "crash " : "restart ") + server;
  }

  private static String interrupt(Site site, String request, Random random) {
    site.call("PUT", "/" + request, null);
    linger(random, SHORT_MS);
    site.call("PUT", "/resume", null);
    return request + " and resume the connector";
  }
}
