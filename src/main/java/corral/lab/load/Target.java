package corral.lab.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.SimpleChannelPool;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.FutureListener;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Keep-alive connections to one server, one request at a time on each. Everything runs on one Netty thread,
 * because the generator shares its cores with the servers that it measures.
 */
@SuppressWarnings("FutureReturnValueIgnored") // every failure closes the channel, which Exchange reports
final class Target {

    private static final int MAX_BODY_BYTES = 4 << 20;

    private final String authority;
    private final EventLoop loop;
    private final Duration timeout;
    private final SimpleChannelPool connections;

    Target(URI uri, EventLoop loop, Duration timeout) {
        if (!"http".equalsIgnoreCase(uri.getScheme()) || uri.getHost() == null) {
            throw new IllegalArgumentException("A target must look like http://host:port, not " + uri);
        }
        this.authority = uri.getRawAuthority();
        this.loop = loop;
        this.timeout = timeout;
        Bootstrap bootstrap = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) timeout.toMillis())
                .remoteAddress(uri.getHost(), uri.getPort() < 0 ? 80 : uri.getPort());
        this.connections = new SimpleChannelPool(bootstrap, new AbstractChannelPoolHandler() {
            @Override
            public void channelCreated(Channel channel) {
                channel.pipeline()
                        .addLast(new HttpClientCodec(), new HttpObjectAggregator(MAX_BODY_BYTES), new CloseOnError());
            }
        });
    }

    /** Calls {@code done} exactly once. */
    void get(String path, long due, Consumer<Response> done) {
        FutureListener<Channel> send = connection -> {
            if (connection.isSuccess()) {
                connection.getNow().pipeline().addLast(new Exchange(path, due, done));
            } else {
                done.accept(Response.failed(path, due, Response.NO_ANSWER));
            }
        };
        loop.execute(() -> connections.acquire().addListener(send));
    }

    /** A reset is routine here, even on an idle connection: servers get killed. */
    private static final class CloseOnError extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    /** Sits in a connection's pipeline for the length of one request. */
    private final class Exchange extends SimpleChannelInboundHandler<FullHttpResponse> {
        private final String path;
        private final long due;
        private final Consumer<Response> done;
        private Future<?> deadline = loop.newSucceededFuture(null);
        private boolean answered;

        Exchange(String path, long due, Consumer<Response> done) {
            this.path = path;
            this.due = due;
            this.done = done;
        }

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            long left = due + timeout.toNanos() - System.nanoTime();
            deadline = loop.schedule(() -> context.close(), left, TimeUnit.NANOSECONDS);
            var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path, Unpooled.EMPTY_BUFFER);
            request.headers().set(HttpHeaderNames.HOST, authority);
            context.writeAndFlush(request).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse answer) {
            if (answer.decoderResult().isFailure()) {
                context.close();
                return;
            }
            Response response = new Response(
                    path,
                    due,
                    Duration.ofNanos(System.nanoTime() - due),
                    answer.status().code(),
                    answer.headers().get("Cache-Status", ""),
                    Duration.ofSeconds(answer.headers().getInt(HttpHeaderNames.AGE, 0)),
                    answer.content().toString(UTF_8));
            answered = true;
            context.pipeline().remove(this);
            if (HttpUtil.isKeepAlive(answer)) {
                connections.release(context.channel());
            } else {
                context.channel().close();
            }
            done.accept(response);
        }

        /** Netty also removes every handler of a channel that closes. */
        @Override
        public void handlerRemoved(ChannelHandlerContext context) {
            deadline.cancel(false);
            if (!answered) {
                done.accept(Response.failed(path, due, Response.NO_ANSWER));
            }
        }
    }
}
