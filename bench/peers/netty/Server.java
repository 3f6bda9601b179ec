import io.netty.bootstrap.AbstractBootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/** Does the job of one of Sluice's examples on Netty, where an event loop also accepts. */
public final class Server {
  private static final String USAGE = "usage: Server SERVICE"
      + " [--host HOST] [--port PORT] [--threads N]"
      + " [--transport epoll|epoll_gro|io_uring] [--cert FILE --key FILE]";

  public static void main(String[] arguments) {
    try {
      serve(Options.parse(arguments));
    } catch (Exception | LinkageError error) {
      System.err.println("netty: " + error);
      System.exit(1);
    }
  }

  private static void serve(Options options) throws InterruptedException, SSLException {
    String transport = options.transport.toUpperCase(Locale.ROOT);
    AbstractBootstrap<?, ?> bootstrap = options.service.equals("udp_echo")
        ? DatagramTransport.valueOf(transport).bootstrap().handler(new DatagramEcho())
        : withChildren(Transport.valueOf(transport).bootstrap(options.threads), service(options));

    Channel listener = bootstrap.bind(options.host, options.port).sync().channel();
    int port = ((InetSocketAddress) listener.localAddress()).getPort();
    System.out.println("listening on " + options.host + ":" + port + " (" + options.transport + ")");
    listener.closeFuture().sync();
  }

  private static Consumer<ChannelPipeline> service(Options options) throws SSLException {
    var plain = Services.named(options.service);
    if (options.cert == null) return plain;
    return Tls.serving(options.cert, options.key, options.service.startsWith("http2")).andThen(plain);
  }

  private static ServerBootstrap withChildren(ServerBootstrap bootstrap, Consumer<ChannelPipeline> service) {
    return bootstrap.childOption(ChannelOption.TCP_NODELAY, true).childHandler(new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        service.accept(channel.pipeline());
      }
    });
  }

  private record Options(
      String service, String host, int port, int threads, String transport, String cert, String key) {
    static Options parse(String[] arguments) {
      if (arguments.length % 2 == 0) throw new IllegalArgumentException(USAGE);
      String host = "127.0.0.1";
      int port = 7878;
      int threads = 1;
      String transport = "epoll";
      String cert = null;
      String key = null;
      for (int i = 1; i < arguments.length; i += 2) {
        String value = arguments[i + 1];
        switch (arguments[i]) {
          case "--host" -> host = value;
          case "--port" -> port = Integer.parseInt(value);
          case "--threads" -> threads = Integer.parseInt(value);
          case "--transport" -> transport = value;
          case "--cert" -> cert = value;
          case "--key" -> key = value;
          default -> throw new IllegalArgumentException(USAGE);
        }
      }
      if ((cert == null) != (key == null)) throw new IllegalArgumentException(USAGE);
      return new Options(arguments[0], host, port, threads, transport, cert, key);
    }
  }
}
