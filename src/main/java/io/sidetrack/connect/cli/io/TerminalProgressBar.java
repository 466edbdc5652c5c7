package io.sidetrack.connect.cli.io;

import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Draws a progress bar on standard error. It draws nothing if there is no terminal. */
public final class TerminalProgressBar implements AutoCloseable {
  private static final int WIDTH = 78;

  private final PrintWriter err;
  private final @Nullable ProgressBar bar;

  public TerminalProgressBar(PrintWriter err, String task, long total) {
    this.err = err;
    this.bar =
        !Terminal.isPresent()
            ? null
            : new ProgressBarBuilder()
                .setTaskName(task)
                .setInitialMax(total)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(250)
                .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
                .build();
  }

  private void draw(String line) {
    err.print('\r' + line);
    err.flush();
  }

  public void step() {
    if (bar != null) {
      bar.step();
    }
  }

  public void stepTo(long done) {
    if (bar != null) {
      bar.stepTo(done);
    }
  }

  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      draw(" ".repeat(WIDTH) + '\r');
    }
  }
}
