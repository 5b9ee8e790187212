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
import org.jspecify.annotations.Nullable;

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
        loop.execute(new Exchange(path, due, done)::start);
    }

    /** A reset is routine here, even on an idle connection: servers get killed. */
    private static final class CloseOnError extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    /** One request. It sits in a connection's pipeline from when it is sent until it is answered. */
    private final class Exchange extends SimpleChannelInboundHandler<FullHttpResponse> {
        private final String path;
        private final long due;
        private final Consumer<Response> done;
        private Future<?> deadline = loop.newSucceededFuture(null);
        private @Nullable Channel channel;
        private boolean finished;

        Exchange(String path, long due, Consumer<Response> done) {
            this.path = path;
            this.due = due;
            this.done = done;
        }

        void start() {
            long left = due + timeout.toNanos() - System.nanoTime();
            if (left <= 0) {
                fail(Response.NOT_SENT);
                return;
            }
            deadline = loop.schedule(() -> fail(Response.NO_ANSWER), left, TimeUnit.NANOSECONDS);
            FutureListener<Channel> connected = connection -> {
                if (!connection.isSuccess()) {
                    fail(Response.NO_ANSWER);
                } else if (finished) {
                    connections.release(connection.getNow());
                } else {
                    send(connection.getNow());
                }
            };
            connections.acquire().addListener(connected);
        }

        private void send(Channel connection) {
            channel = connection;
            var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path, Unpooled.EMPTY_BUFFER);
            request.headers().set(HttpHeaderNames.HOST, authority);
            connection.pipeline().addLast(this);
            connection.writeAndFlush(request).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse answer) {
            Duration latency = Duration.ofNanos(System.nanoTime() - due);
            // A busy event loop reads its sockets before it runs its timers, so the deadline may have passed.
            if (answer.decoderResult().isFailure() || latency.compareTo(timeout) > 0) {
                fail(Response.NO_ANSWER);
                return;
            }
            Response response = new Response(
                    path,
                    due,
                    latency,
                    answer.status().code(),
                    answer.headers().get("Cache-Status", ""),
                    Duration.ofSeconds(answer.headers().getInt(HttpHeaderNames.AGE, 0)),
                    answer.content().toString(UTF_8));
            finished = true;
            deadline.cancel(false);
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
            fail(Response.NO_ANSWER);
        }

        private void fail(int status) {
            if (finished) {
                return;
            }
            finished = true;
            deadline.cancel(false);
            if (channel != null) {
                channel.close();
            }
            done.accept(Response.failed(path, due, status));
        }
    }
}
