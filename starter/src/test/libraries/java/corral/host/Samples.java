package corral.host;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.HashBiMap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Range;
import com.google.common.hash.HashCode;
import com.google.common.net.HostAndPort;
import com.google.common.primitives.UnsignedLong;
import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.io.File;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.chrono.JapaneseDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.security.auth.x500.X500Principal;
import javax.xml.namespace.QName;
import org.apache.commons.collections4.keyvalue.MultiKey;
import org.apache.commons.collections4.map.CaseInsensitiveMap;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.commons.collections4.multiset.HashMultiSet;
import org.apache.commons.lang3.builder.EqualsBuilder;
import org.apache.commons.lang3.builder.HashCodeBuilder;
import org.apache.commons.lang3.builder.ToStringBuilder;
import org.apache.commons.lang3.builder.ToStringStyle;
import org.apache.commons.lang3.math.Fraction;
import org.apache.commons.lang3.mutable.MutableInt;
import org.apache.commons.lang3.tuple.Pair;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.data.geo.Point;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.oauth2.core.user.DefaultOAuth2User;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.unit.DataSize;
import tools.jackson.databind.json.JsonMapper;

/** Keys and values that Spring's Redis cache accepts. Each call makes new objects, as each request of a service would. */
@SuppressWarnings({"JdkObsolete", "JavaUtilDate", "UnnecessaryStringBuilder"})
final class Samples {

    record Order(long id, List<String> lines) implements Serializable {}

    /** It has only a toString. */
    static final class Search {
        final String text = "tea";
        final transient long requestId = System.nanoTime();

        @Override
        public String toString() {
            return "search for " + text;
        }
    }

    static final class Reflective {
        final String name = "ann";

        @Override
        public boolean equals(Object other) {
            return EqualsBuilder.reflectionEquals(this, other);
        }

        @Override
        public int hashCode() {
            return HashCodeBuilder.reflectionHashCode(this);
        }

        @Override
        public String toString() {
            return ToStringBuilder.reflectionToString(this, ToStringStyle.SHORT_PREFIX_STYLE);
        }
    }

    /** As a projection's does, it answers the calls of a proxy. */
    record Answer(String text) implements InvocationHandler, Serializable {
        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) {
            return method.getName().equals("hashCode") ? 1 : method.getName().equals("equals") ? true : text;
        }
    }

    static final class Team implements Serializable {
        final Set<Team> rivals = new HashSet<>();

        @Override
        public String toString() {
            return "a team with "
                    + rivals.stream().map(rival -> rival.rivals.contains(this)).toList();
        }
    }

    private static final Object SERVICE = new Object();

    private Samples() {}

    /** Many print alike, so that a write with one reaches the others. */
    static List<Object> keys() {
        return List.of(
                1,
                1L,
                "1",
                (short) 1,
                '1',
                BigInteger.ONE,
                BigDecimal.ONE,
                UnsignedLong.ONE,
                new MutableInt(1),
                List.of(1),
                Set.of(1L),
                new int[] {1},
                new StringBuilder("1"),
                1.0,
                new BigDecimal("1.0"),
                "1.0",
                true,
                "true",
                "",
                List.of(),
                " a{b}:c* ",
                "é😀",
                "x".repeat(3000),
                Month.MAY,
                "MAY",
                HttpMethod.GET,
                "GET",
                HttpStatus.OK,
                new UUID(1, 2),
                new UUID(1, 2).toString(),
                List.of("a", "b"),
                "a,b",
                new String[] {"a", "b"},
                new LinkedHashSet<>(List.of("a", "b")),
                ImmutableList.of("a,b"),
                new TreeMap<>(Map.of("a", 1, "b", 2)),
                "{a=1, b=2}",
                SimpleKey.EMPTY,
                new SimpleKey("a", 1),
                new SimpleKey("a", 1L),
                new SimpleKey("a, 1"),
                "SimpleKey [a, 1]",
                new SimpleKey(null, new long[] {1}),
                new SimpleKey(SERVICE, "a"),
                new SimpleKey("a", PageRequest.of(0, 9, Sort.by("name"))),
                LocalDate.of(2026, 1, 2),
                LocalDateTime.of(2026, 1, 2, 3, 4, 5),
                LocalDateTime.of(2026, 1, 2, 3, 4, 6),
                Instant.EPOCH,
                "1970-01-01T00:00:00Z",
                new DateTime(0, DateTimeZone.UTC),
                YearMonth.of(2026, 1),
                Duration.ofHours(1),
                ZoneId.of("UTC"),
                new Date(1),
                new Date(2),
                new Timestamp(1),
                Locale.GERMANY,
                "de_DE",
                Currency.getInstance("EUR"),
                StandardCharsets.UTF_8,
                String.class,
                Pattern.compile("a+"),
                URI.create("a"),
                new File("a"),
                Path.of("a"),
                "a",
                new QName("a"),
                InetAddress.getLoopbackAddress(),
                new X500Principal("CN=a"),
                new Order(1, List.of("tea")),
                new Search(),
                "search for tea",
                new Reflective(),
                Pair.of("a", 1),
                new MultiKey<>("a", 1),
                Fraction.ONE_HALF,
                Range.closed(1, 2),
                HostAndPort.fromParts("a", 1),
                HashCode.fromInt(1),
                Sort.by("name").descending(),
                new Point(1, 2),
                DataSize.ofBytes(1),
                MediaType.APPLICATION_JSON,
                "application/json",
                LibraryTypesTest.ann(),
                new SimpleKey(jwt(), 1),
                struct(),
                JsonMapper.shared().readTree("{\"a\": 1}"),
                new kotlin.Pair<>("a", 1));
    }

    static List<Object> values() throws InvalidNameException {
        Team home = new Team();
        Team away = new Team();
        home.rivals.add(away);
        away.rivals.add(home);
        Map<String, Order> sorted =
                new TreeMap<>(Comparator.comparing((Function<String, Integer> & Serializable) String::length));
        sorted.put("ccc", new Order(1, List.of()));
        sorted.put("z", null);
        Map<String, Integer> headers = new LinkedCaseInsensitiveMap<>();
        headers.put("Accept", 1);
        Properties properties = new Properties();
        properties.put("a", "b");
        var table = HashBasedTable.<String, Integer, Order>create();
        table.put("a", 1, new Order(1, List.of()));
        LongAdder adder = new LongAdder();
        adder.add(3);
        return Arrays.asList(
                null,
                "text",
                1,
                new BigDecimal("1.50"),
                MathContext.DECIMAL64,
                new byte[] {1},
                new Order[] {new Order(1, List.of())},
                new StringBuilder("a"),
                adder,
                BitSet.valueOf(new long[] {5}),
                Pattern.compile("a+", Pattern.DOTALL),
                Locale.TAIWAN,
                int.class,
                ZonedDateTime.parse("2026-10-25T02:30+01:00[Europe/Berlin]"),
                JapaneseDate.of(2026, 1, 2),
                new GregorianCalendar(2026, 0, 2),
                new Timestamp(-1),
                new File("a"),
                InetSocketAddress.createUnresolved("a", 1),
                new QName("a", "b"),
                new X500Principal("CN=a"),
                new LdapName("cn=a"),
                new SQLException("no", "42", new IllegalStateException("cause")),
                new ArrayList<>(Collections.nCopies(5000, null)),
                Collections.nCopies(3, "a"),
                new ArrayDeque<>(List.of(1)),
                new PriorityQueue<>(List.of(2, 1)),
                EnumSet.of(Month.MAY),
                Collections.checkedList(new ArrayList<>(List.of("a")), String.class),
                new ConcurrentHashMap<>(Map.of(1, 2)).keySet(),
                Collections.unmodifiableMap(new LinkedHashMap<>(Map.of("a", List.of(1)))),
                sorted,
                properties,
                headers,
                home,
                Proxy.newProxyInstance(
                        Samples.class.getClassLoader(),
                        new Class<?>[] {CharSequence.class},
                        new Answer("a projection")),
                ImmutableMap.of("a", ImmutableList.of(new Order(1, ImmutableList.of("tea")))),
                ImmutableSortedSet.of(2, 1),
                ImmutableListMultimap.of("a", 1, "a", 2),
                HashBiMap.create(Map.of("a", 1)),
                LinkedHashMultiset.create(List.of(1, 1)),
                table,
                Range.atLeast(1),
                com.google.common.base.Optional.of(1),
                new LRUMap<>(Map.of("a", 1)),
                new CaseInsensitiveMap<>(Map.of("A", 1)),
                new HashMultiSet<>(List.of(1, 1)),
                Pair.of("a", 1),
                Fraction.ONE_HALF,
                new DateTime(0, DateTimeZone.forID("Europe/Paris")),
                org.joda.time.Period.days(1),
                struct(),
                ByteString.copyFromUtf8("a").toByteArray(),
                JsonMapper.shared().readTree("[1.5, {\"a\": null}]"),
                new PageImpl<>(List.of(new Order(1, List.of())), PageRequest.of(0, 1), 9),
                MediaType.TEXT_HTML,
                DataSize.ofBytes(1),
                HttpMethod.GET,
                LibraryTypesTest.ann(),
                jwt(),
                new DefaultOAuth2User(AuthorityUtils.createAuthorityList("USER"), Map.of("sub", "ann"), "sub"),
                new kotlin.Pair<>("a", kotlin.text.RegexOption.MULTILINE),
                new kotlin.text.Regex("a+"));
    }

    private static Jwt jwt() {
        return Jwt.withTokenValue("token").header("alg", "none").subject("ann").build();
    }

    private static Struct struct() {
        return Struct.newBuilder()
                .putFields("a", Value.newBuilder().setStringValue("b").build())
                .build();
    }
}
