import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufHolder;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.Utf8FrameValidator;
import io.netty.handler.codec.http.websocketx.WebSocketClientHandshakerFactory;
import io.netty.handler.codec.http.websocketx.WebSocketVersion;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.Promise;
import java.net.URI;
import java.util.ArrayList;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;

/** Clients of the http example. They send the fields that Sluice does, but parse no URL and keep no time. */
final class WebClients {
  static final AsciiString USER_AGENT = AsciiString.cached("netty!");
  static final AsciiString CODINGS = AsciiString.cached("gzip, deflate, br, zstd");

  private static final String GREETING = "Hello, World!";
  private static final int LARGEST_BODY = 16 << 20;

  private WebClients() {}

  /** The server has a greeting, and files whose names are their sizes. */
  record Resource(AsciiString host, String path, ByteBuf body) {
    static Resource of(Client.Shape shape) {
      boolean isFile = shape.size() != GREETING.length();
      return new Resource(AsciiString.cached("localhost:" + shape.port()),
                          isFile ? "/files/" + shape.size() + ".txt" : "/plaintext",
                          LineClients.constant(isFile ? shape.payload() : GREETING));
    }

    boolean is(ByteBuf content) {
      return Expected.matches(content, body);
    }
  }

  private static SslContext trustingContext() throws SSLException {
    return SslContextBuilder.forClient()
        .sslProvider(SslProvider.OPENSSL_REFCNT)
        .option(OpenSslContextOption.USE_TASKS, false)
        .protocols("TLSv1.3")
        .trustManager(InsecureTrustManagerFactory.INSTANCE)
        .build();
  }

  static Client.Work httpRequests(Client.Shape shape, boolean secure) throws SSLException {
    SslContext tls = secure ? trustingContext() : null;
    var decoding = new HttpDecoderConfig().setValidateHeaders(false).setMaxChunkSize(LARGEST_BODY);
    var servers = Calls.pooled(shape, pipeline -> {
      if (secure) pipeline.addLast(tls.newHandler(pipeline.channel().alloc()));
      pipeline.addLast(new HttpClientCodec(decoding, false, false), new HttpObjectAggregator(LARGEST_BODY));
    });
    var wanted = Resource.of(shape);
    var unchecked = DefaultHttpHeadersFactory.headersFactory().withValidation(false);
    Supplier<Object> request = () -> {
      var fields = unchecked.newHeaders()
                       .add(HttpHeaderNames.HOST, wanted.host)
                       .add(HttpHeaderNames.USER_AGENT, USER_AGENT)
                       .add(HttpHeaderNames.ACCEPT_ENCODING, CODINGS);
      return new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, wanted.path,
                                        Unpooled.EMPTY_BUFFER, fields, EmptyHttpHeaders.INSTANCE);
    };
    return shape.inLanes((round, lane) -> Calls.ask(round, () -> servers.apply(request.get()), reply -> {
      var answer = (FullHttpResponse) reply;
      return answer.status().code() == 200 && wanted.is(answer.content());
    }));
  }

  static Client.Work http2Requests(Client.Shape shape) {
    var wanted = Resource.of(shape);
    var server = Http2Calls.connect(shape, wanted);
    return shape.inLanes((round, lane) -> Calls.ask(round, server::get, body -> wanted.is((ByteBuf) body)));
  }

  static Client.Work websocketMessages(Client.Shape shape) {
    ByteBuf text = LineClients.constant(shape.payload());
    var all = new ArrayList<ChannelLanes>();
    while (all.size() < shape.connections()) {
      var lanes = new ChannelLanes(context -> new TextWebSocketFrame(text.duplicate()),
                                   reply -> Expected.matches(((ByteBufHolder) reply).content(), text));
      upgrade(shape, lanes);
      all.add(lanes);
    }
    return ChannelLanes.ofAll(all, shape);
  }

  /** It leaves no protocol handler or aggregator in the pipeline, and validates UTF-8 as Sluice does. */
  private static void upgrade(Client.Shape shape, ChannelLanes lanes) {
    var handshaker = WebSocketClientHandshakerFactory.newHandshaker(
        URI.create("ws://127.0.0.1:" + shape.port() + "/ws"), WebSocketVersion.V13, null, false,
        EmptyHttpHeaders.INSTANCE, LARGEST_BODY);
    Promise<Void> upgraded = shape.loop().newPromise();
    var finisher = new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object answer) {
        handshaker.finishHandshake(context.channel(), (FullHttpResponse) answer);
        ((FullHttpResponse) answer).release();
        context.pipeline().addLast(new Utf8FrameValidator(), lanes).remove(this);
        upgraded.setSuccess(null);
      }
    };
    var channel = shape.connect(
        pipeline -> pipeline.addLast(new HttpClientCodec(), new HttpObjectAggregator(1024), finisher));
    // From another thread, the answer can come before the handshaker has added its frame encoder.
    shape.loop().execute(() -> handshaker.handshake(channel));
    upgraded.syncUninterruptibly();
  }
}
