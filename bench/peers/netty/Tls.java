import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/** TLS on BoringSSL. Netty would fall back to the JDK's much slower engine, so here that is an error. */
final class Tls {
  private static final ApplicationProtocolConfig ONLY_HTTP2 = new ApplicationProtocolConfig(
      ApplicationProtocolConfig.Protocol.ALPN, ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
      ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT, ApplicationProtocolNames.HTTP_2);

  private Tls() {}

  /** Adds the handler that must come first in a pipeline. */
  static Consumer<ChannelPipeline> serving(String certificateFile, String keyFile, boolean http2)
      throws SSLException {
    OpenSsl.ensureAvailability();
    if (!OpenSsl.versionString().equals("BoringSSL")) {
      throw new IllegalStateException("tcnative runs on " + OpenSsl.versionString() + ", not BoringSSL");
    }
    // Counted engines need no finalizer, and without tasks a handshake does not stop for its callbacks.
    SslContext context = SslContextBuilder.forServer(new File(certificateFile), new File(keyFile))
                             .sslProvider(SslProvider.OPENSSL_REFCNT)
                             .option(OpenSslContextOption.USE_TASKS, false)
                             .protocols("TLSv1.3")
                             .applicationProtocolConfig(http2 ? ONLY_HTTP2 : null)
                             .build();
    // TLS 1.3 resumes from tickets, which are still issued.
    ((OpenSslSessionContext) context.sessionContext()).setSessionCacheEnabled(false);
    return pipeline -> pipeline.addLast(context.newHandler(pipeline.channel().alloc()));
  }
}
