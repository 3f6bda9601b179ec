import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;

/** Netty's HTTP codec, without the checks that a server which knows its messages can leave out. */
final class HttpCodec {
  private HttpCodec() {}

  static final class Decoder extends HttpRequestDecoder {
    Decoder() {
      // By default it would cut a body into pieces of 8 KiB.
      super(new HttpDecoderConfig().setValidateHeaders(false).setMaxChunkSize(Integer.MAX_VALUE));
    }

    /** Only a response can be such a message. */
    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return false;
    }
  }

  static final class Encoder extends HttpResponseEncoder {
    @Override
    public boolean acceptOutboundMessage(Object message) throws Exception {
      return message instanceof DefaultFullHttpResponse || super.acceptOutboundMessage(message);
    }
  }
}
