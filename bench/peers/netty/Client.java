import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.uring.IoUringChannelOption;
import io.netty.channel.uring.IoUringSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Locale;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/**
 * Does the jobs of bench/client on Netty. Each line of standard input asks for a round, as "WORK CONNECTIONS
 * DEPTH SIZE SECONDS", and is answered with the number of messages. A case connects in its first round.
 */
public final class Client {
  /** Starts the lanes of a round, from a thread that is no loop. */
  interface Work {
    void start(Tally round) throws Exception;
  }

  /** One case: depth messages of size bytes are in flight on each connection. */
  record Shape(Bootstrap bootstrap, int port, int connections, int depth, int size) {
    int lanes() {
      return connections * depth;
    }

    EventLoop loop() {
      return bootstrap.config().group().next();
    }

    String payload() {
      return "abcdefghijklmnopqrstuvwxyz".repeat(size / 26 + 1).substring(0, size);
    }

    Bootstrap building(Consumer<ChannelPipeline> build) {
      return bootstrap.clone().handler(new ChannelInitializer<>() {
        @Override
        protected void initChannel(Channel channel) {
          build.accept(channel.pipeline());
        }
      });
    }

    Channel connect(Consumer<ChannelPipeline> build) {
      return building(build).connect().syncUninterruptibly().channel();
    }

    /** Runs start on the loop for each lane, with the lane's number. */
    Work inLanes(ObjIntConsumer<Tally> start) {
      return round -> {
        round.openLanes(lanes());
        loop().execute(() -> {
          for (int lane = 0; lane < lanes(); lane++) start.accept(round, lane);
        });
      };
    }
  }

  /** The count of one round, in which each lane sends its next message when it has the reply to the last. */
  static final class Tally {
    private final CompletableFuture<Long> total = new CompletableFuture<>();
    private volatile boolean goesOn = true;
    private int lanes;
    private long messages;

    void openLanes(int count) {
      lanes += count;
    }

    /** Returns whether the lane goes on. */
    boolean count(boolean isRight) {
      if (!isRight) total.completeExceptionally(new IllegalStateException("a reply is wrong or missing"));
      messages++;
      if (goesOn) return isRight;
      if (--lanes == 0) total.complete(messages);
      return false;
    }
  }

  public static void main(String[] arguments) {
    try (var input = new Scanner(System.in)) {
      if (arguments.length != 4) throw new IllegalArgumentException("usage: Client --port P --transport T");
      int port = Integer.parseInt(arguments[1]);
      Bootstrap bootstrap = bootstrap(Transport.valueOf(arguments[3].toUpperCase(Locale.ROOT)), port);
      var clock = Executors.newSingleThreadScheduledExecutor();
      var cases = new HashMap<String, Work>();
      while (input.hasNext()) {
        String name = input.next();
        var shape = new Shape(bootstrap, port, input.nextInt(), input.nextInt(), input.nextInt());
        long micros = (long) (Double.parseDouble(input.next()) * 1e6);
        String key = name + " " + shape.connections + " " + shape.depth + " " + shape.size;
        if (!cases.containsKey(key)) cases.put(key, named(name, shape));
        var round = new Tally();
        clock.schedule(() -> round.goesOn = false, micros, TimeUnit.MICROSECONDS);
        cases.get(key).start(round);
        System.out.println(round.total.get());
      }
    } catch (Exception | LinkageError error) {
      System.err.println("netty: " + error);
      System.exit(1);
    }
    System.exit(0); // The loop's thread would keep the JVM alive.
  }

  /** With the loop and the buffer ring that the servers have. */
  private static Bootstrap bootstrap(Transport transport, int port) {
    var server = transport.bootstrap(1).config();
    var client = new Bootstrap()
                     .group(server.group())
                     .remoteAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                     .option(ChannelOption.TCP_NODELAY, true);
    if (transport == Transport.EPOLL) return client.channel(EpollSocketChannel.class);
    var ring = IoUringChannelOption.IO_URING_BUFFER_GROUP_ID;
    return client.channel(IoUringSocketChannel.class).option(ring, (Short) server.childOptions().get(ring));
  }

  private static Work named(String name, Shape shape) throws Exception {
    return switch (name) {
      case "line" -> LineClients.lines(shape);
      case "call", "call_awaited" -> LineClients.calls(shape);
      case "call_from_thread" -> LineClients.callsFromThread(shape);
      case "pool" -> LineClients.pooledCalls(shape);
      case "connect" -> LineClients.connects(shape);
      case "redis" -> LineClients.redisCalls(shape);
      case "http", "https" -> WebClients.httpRequests(shape, name.equals("https"));
      case "http2" -> WebClients.http2Requests(shape);
      case "websocket" -> WebClients.websocketMessages(shape);
      case "promise", "promise_awaited", "then", "submit", "spawn" -> PromiseLanes.named(name, shape);
      default -> throw new IllegalArgumentException("there is no work " + name);
    };
  }
}
