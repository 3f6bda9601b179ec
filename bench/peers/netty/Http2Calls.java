import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpScheme;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import io.netty.util.AsciiString;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;

/** GETs on one connection, with a frame listener, which is Netty's cheapest level: it has no channels. */
final class Http2Calls extends Http2FrameAdapter {
  private static final int WINDOW = 16 << 20;

  private static final class Exchange {
    Promise<Object> reply;
    CompositeByteBuf parts;
  }

  private final IntObjectHashMap<Exchange> open = new IntObjectHashMap<>();
  private final AsciiString host;
  private final AsciiString path;
  private final Http2ConnectionHandler protocol;
  private ChannelHandlerContext context;
  private boolean isReading; // The protocol flushes at the end of each read.

  private Http2Calls(WebClients.Resource wanted) {
    host = wanted.host();
    path = AsciiString.cached(wanted.path());
    var connection = new DefaultHttp2Connection(false);
    connection.remote().flowController(
        new DefaultHttp2RemoteFlowController(connection, new UniformStreamByteDistributor(connection)));
    protocol = new Http2ConnectionHandlerBuilder()
                   .connection(connection)
                   .validateHeaders(false)
                   .initialSettings(Http2Settings.defaultSettings().initialWindowSize(WINDOW))
                   .frameListener(this)
                   .build();
  }

  static Http2Calls connect(Client.Shape shape, WebClients.Resource wanted) {
    var calls = new Http2Calls(wanted);
    var channel = shape.connect(pipeline -> pipeline.addLast(calls.protocol));
    shape.loop().submit(() -> {
      var connection = calls.protocol.connection();
      calls.context = channel.pipeline().context(calls.protocol);
      connection.local().flowController().incrementWindowSize(connection.connectionStream(), 4 * WINDOW);
      return channel.flush();
    }).syncUninterruptibly();
    return calls;
  }

  /** Gives the body of a 200, which is released when the listeners have run. */
  Future<Object> get() {
    Http2Headers fields = new DefaultHttp2Headers(false)
                              .method(HttpMethod.GET.asciiName())
                              .scheme(HttpScheme.HTTP.name())
                              .authority(host)
                              .path(path)
                              .add(HttpHeaderNames.USER_AGENT, WebClients.USER_AGENT)
                              .add(HttpHeaderNames.ACCEPT_ENCODING, WebClients.CODINGS);
    var exchange = new Exchange();
    exchange.reply = context.executor().newPromise();
    int id = protocol.connection().local().incrementAndGetNextStreamId();
    open.put(id, exchange);
    protocol.encoder().writeHeaders(context, id, fields, 0, true, context.newPromise());
    if (!isReading) protocol.flush(context);
    return exchange.reply;
  }

  @Override
  public void onHeadersRead(ChannelHandlerContext ignored, int id, Http2Headers fields, int dependency,
                            short weight, boolean exclusive, int padding, boolean ends) {
    if (ends || !HttpResponseStatus.OK.codeAsText().equals(fields.status())) fail(id);
  }

  @Override
  public void onRstStreamRead(ChannelHandlerContext ignored, int id, long code) {
    fail(id);
  }

  @Override
  public int onDataRead(ChannelHandlerContext ignored, int id, ByteBuf data, int padding, boolean ends) {
    int size = data.readableBytes();
    Exchange exchange = ends ? open.remove(id) : open.get(id);
    if (!ends && exchange.parts == null) exchange.parts = context.alloc().compositeBuffer(Integer.MAX_VALUE);
    if (exchange.parts != null) exchange.parts.addComponent(true, data.retain());
    if (ends) {
      isReading = true;
      exchange.reply.setSuccess(exchange.parts != null ? exchange.parts : data);
      isReading = false;
      if (exchange.parts != null) exchange.parts.release();
    }
    return size + padding;
  }

  private void fail(int id) {
    open.remove(id).reply.setFailure(new IllegalStateException("the response is wrong"));
  }
}
