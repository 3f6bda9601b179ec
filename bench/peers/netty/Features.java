import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.function.Consumer;

/** Times one of Netty's features in process. Its input and output are those of features/main.cpp. */
public final class Features {
  public static void main(String[] arguments) {
    try (var input = new Scanner(System.in)) {
      Consumer<Pass> job = named(arguments[0]);
      // Only on an event loop do the allocator's and the recycler's thread caches apply.
      var loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()).next();
      while (input.hasNextLine()) {
        String[] words = input.nextLine().split(" \"|\" ");
        double seconds = Double.parseDouble(words[0]);
        System.out.println(loop.submit(() -> runRound(job, seconds, words[1], words[2])).get());
      }
    } catch (Exception | LinkageError error) {
      System.err.println("netty: " + error);
      System.exit(1);
    }
    System.exit(0); // The loop's thread would keep the JVM alive.
  }

  private static Consumer<Pass> named(String name) {
    return switch (name) {
      case "delimiter" -> FramerJobs::delimiter;
      case "fixed_length" -> FramerJobs::fixedLength;
      case "varint" -> FramerJobs::varint;
      case "json" -> FramerJobs::json;
      case "decompress" -> CompressionJobs::decompress;
      case "compress" -> CompressionJobs::compress;
      case "http_compression" -> CompressionJobs::httpCompression;
      case "websocket_deflate" -> CompressionJobs::webSocketDeflate;
      case "multipart" -> WebFormatJobs::multipart;
      case "form" -> WebFormatJobs::form;
      case "cookies" -> WebFormatJobs::cookies;
      case "proxy_protocol" -> ProtocolJobs::proxyProtocol;
      case "socks" -> ProtocolJobs::socks;
      case "redis" -> ProtocolJobs::redis;
      case "mqtt" -> ProtocolJobs::mqtt;
      case "handlers" -> HandlerJobs::handlers;
      case "buffers" -> BufferJobs::buffers;
      default -> throw new IllegalArgumentException("there is no feature named " + name);
    };
  }

  private static String runRound(Consumer<Pass> job, double seconds, String path, String variant)
      throws IOException {
    var input = new Pass.Input(piecesIn(path), variant);
    var sent = new ByteArrayOutputStream();
    var first = new Pass(input, sent);
    job.accept(first);
    Files.write(Path.of(path + ".sent"), sent.toByteArray());

    long started = System.nanoTime();
    long elapsed = 0;
    long messages = 0;
    for (; elapsed < seconds * 1e9; elapsed = System.nanoTime() - started) {
      var next = new Pass(input, null);
      job.accept(next);
      if (next.messages != first.messages || next.sum != first.sum) {
        throw new IllegalStateException("two passes over " + path + " differ");
      }
      messages += next.messages;
    }
    return (double) elapsed / messages + " " + first.messages + " " + first.sum;
  }

  private static List<byte[]> piecesIn(String path) throws IOException {
    var pieces = new ArrayList<byte[]>();
    for (var rest = ByteBuffer.wrap(Files.readAllBytes(Path.of(path))); rest.hasRemaining(); ) {
      pieces.add(new byte[rest.getInt()]);
      rest.get(pieces.getLast());
    }
    return pieces;
  }
}
