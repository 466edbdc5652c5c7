package io.sidetrack.connect.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** No server outlives the JVM that started it. */
@OnRig
class ProcessesIT {
  @Test
  void aFrozenChildEndsWhenItsParentIsKilled(Sandbox box) throws Exception {
    Path pidFile = Folders.scratch("parent").resolve("pid");
    ChildProcess parent =
        box.own(
            new ChildProcess(
                "parent",
                List.of(
                    Programs.JAVA,
                    "-Djava.io.tmpdir=" + pidFile.getParent(),
                    "-cp",
                    System.getProperty("java.class.path"),
                    Parent.class.getName(),
                    pidFile.toString())));
    parent.start(() -> Files.size(pidFile) > 0);
    String pid = Files.readString(pidFile);
    assertThat(state(pid)).startsWith("T");

    parent.kill();

    Wait.patiently().until(() -> state(pid), state -> state.isEmpty() || state.startsWith("Z"));
  }

  private static String state(String pid) {
    return Programs.run(List.of("ps", "-o", "stat=", "-p", pid)).out().strip();
  }

  static final class Parent {
    public static void main(String[] arguments) throws Exception {
      ChildProcess child = new ChildProcess("orphan", List.of("sleep", "600"));
      child.start(() -> true);
      child.freeze();
      Files.writeString(Path.of(arguments[0]), Long.toString(child.pid()));
      Thread.currentThread().join();
    }
  }
}
