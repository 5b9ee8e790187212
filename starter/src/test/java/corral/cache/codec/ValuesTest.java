package corral.cache.codec;

import static corral.cache.codec.Trips.HERE;
import static corral.cache.codec.Trips.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.NullValue;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** A7 and A8: a value comes back equal or is refused, and is shared only if nobody can change it. */
@SuppressWarnings({"JdkObsolete", "JavaUtilDate", "UnusedVariable"})
class ValuesTest {

    record Box(Object content) {}

    record Primitives(boolean z, byte b, char c, short s, int i, long l, float f, double d) {}

    record Doubling(int cents) {
        Doubling {
            cents *= 2;
        }
    }

    enum Size {
        SMALL,
        LARGE {}
    }

    static class Node {
        final String name;
        Object next;

        Node(String name) {
            this.name = name;
        }
    }

    /** Its hash depends on a field that is read after the one that leads to its set. */
    static final class Member {
        Object group;
        final List<String> tags;

        Member(String tag) {
            tags = List.of(tag);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Member member && Objects.equals(tags, member.tags);
        }

        @Override
        public int hashCode() {
            return Objects.hashCode(tags);
        }
    }

    static class Base {
        final Logger log = LoggerFactory.getLogger(getClass());
        long id;
    }

    static class Derived extends Base implements Serializable {
        transient String scratch = "scratch";
    }

    static final class Hooked extends Derived {
        Object next;
        transient Object extra;

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.defaultWriteObject();
            out.writeObject(extra);
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            extra = in.readObject();
        }
    }

    static final class Replaced implements Serializable {
        final transient String text;

        Replaced(String text) {
            this.text = text;
        }

        private Object writeReplace() {
            return new StandIn(text);
        }

        private record StandIn(String text) implements Serializable {
            private Object readResolve() {
                return new Replaced(text);
            }
        }
    }

    public static final class External implements Externalizable {
        transient int number;

        public External() {}

        @Override
        public void writeExternal(ObjectOutput out) throws IOException {
            out.writeInt(number);
        }

        @Override
        public void readExternal(ObjectInput in) throws IOException {
            number = in.readInt();
        }
    }

    static class Resource {
        final Thread connection = Thread.currentThread();
    }

    /** Java serialization leaves the thread to the constructor of the superclass. */
    static final class Connected extends Resource implements Serializable {}

    static final class Registry extends HashMap<String, Object> {}

    static final class Fixed {
        final Object content;

        Fixed(Object content) {
            this.content = content;
        }
    }

    private static final ZonedDateTime SECOND_HALF_PAST_TWO =
            ZonedDateTime.parse("2026-10-25T02:30+02:00[Europe/Berlin]").withLaterOffsetAtOverlap();

    private static List<Object> immutables() {
        return List.of(
                "",
                "é",
                "€😀\ud800",
                true,
                (byte) 1,
                'c',
                (short) 2,
                3,
                4L,
                5f,
                Double.NaN,
                -0.0,
                new BigDecimal("1.50"),
                new BigDecimal("-1e400"),
                new BigDecimal("0.00"),
                BigInteger.TEN.pow(40),
                new UUID(1, 2),
                Currency.getInstance("EUR"),
                URI.create("urn:a"),
                Size.class,
                int[].class,
                Locale.forLanguageTag("zh-Hant-TW-u-nu-hanidec"),
                new Locale("en_US"),
                Size.SMALL,
                Size.LARGE,
                Instant.MAX,
                Instant.MIN,
                Duration.ofNanos(-1),
                Period.of(1, -2, 3),
                LocalDate.MIN,
                LocalTime.MAX,
                LocalDateTime.MAX,
                SECOND_HALF_PAST_TWO,
                SECOND_HALF_PAST_TWO.toOffsetDateTime(),
                Year.of(1),
                YearMonth.of(2026, 1),
                MonthDay.of(2, 29),
                ZoneId.of("Asia/Tokyo"),
                ZoneOffset.ofTotalSeconds(1),
                OffsetTime.MAX,
                DayOfWeek.MONDAY,
                Optional.empty(),
                Optional.of("a"),
                OptionalInt.of(1),
                OptionalLong.empty(),
                OptionalDouble.of(1),
                List.of(),
                List.of(1),
                List.of(1, 2, 3),
                Set.of(),
                Set.of(1),
                Set.of(1, 2, 3),
                Map.of(),
                Map.of(1, 2),
                Map.of(1, 2, 3, 4),
                Map.entry(1, 2),
                Stream.of(1, null).toList(),
                Collections.emptyList(),
                Collections.emptySet(),
                Collections.emptyMap(),
                Collections.singletonList(null),
                Collections.singleton(1),
                Collections.singletonMap(1, null),
                new Primitives(true, (byte) -1, '€', (short) -2, -3, Long.MIN_VALUE, 5f, 6d),
                NullValue.INSTANCE);
    }

    private static List<Object> mutables() {
        List<Object> list = List.of(new Box(1), new Box(2));
        Map<Size, Object> map = Map.of(Size.SMALL, new Box(1), Size.LARGE, 2);
        Registry registry = new Registry();
        registry.put("a", new Box(Optional.of(1)));
        return List.of(
                new Date(1),
                new java.sql.Date(2),
                new Time(3),
                Timestamp.from(Instant.ofEpochSecond(-4, 5)),
                GregorianCalendar.from(SECOND_HALF_PAST_TWO),
                BitSet.valueOf(new long[] {5}),
                new ArrayList<>(list),
                new LinkedList<>(list),
                new Vector<>(list),
                new HashSet<>(list),
                new LinkedHashSet<>(list),
                new CopyOnWriteArrayList<>(list),
                new TreeSet<>(Set.of(1, 2)),
                Arrays.asList(1, null),
                EnumSet.noneOf(Size.class),
                EnumSet.of(Size.LARGE),
                new HashMap<>(map),
                new LinkedHashMap<>(map),
                new TreeMap<>(map),
                new EnumMap<>(map),
                new EnumMap<>(Size.class),
                new Hashtable<>(map),
                new ConcurrentHashMap<>(map),
                new ConcurrentSkipListMap<>(map),
                registry,
                new AbstractMap.SimpleEntry<>(1, list),
                Collections.unmodifiableList(new ArrayList<>(list)),
                Collections.unmodifiableSet(new HashSet<>(list)),
                Collections.unmodifiableMap(new HashMap<>(map)),
                Collections.synchronizedList(list),
                Collections.unmodifiableSortedMap(new TreeMap<>(map)),
                new SimpleKey(1, "a"),
                new PageImpl<>(list, PageRequest.of(1, 2, Sort.by("a").descending()), 9),
                new PageImpl<>(list),
                new SliceImpl<>(list, PageRequest.of(0, 2), true),
                Sort.by("a"),
                ResponseEntity.status(299).contentType(MediaType.TEXT_PLAIN).body(list));
    }

    @Test
    void valuesComeBackEqualAndOfTheSameClass() {
        Stream.concat(immutables().stream(), mutables().stream()).forEach(value -> {
            assertThat(copy(value)).isEqualTo(value).hasSameClassAs(value);
            assertThat(copy(new Box(value))).isEqualTo(new Box(value));
            Hooked hooked = new Hooked();
            hooked.extra = value;
            assertThat(copy(hooked).extra).isEqualTo(value);
        });
    }

    @Test
    void arraysAndViewsComeBack() {
        Object[] arrays = {
            new byte[] {1},
            new char[] {2},
            new short[] {3},
            new int[][] {{4}, null},
            new long[] {5},
            new float[] {6},
            new double[] {7},
            new boolean[] {true},
            new Box[] {new Box(8), null}
        };
        assertThat(copy(arrays)).isEqualTo(arrays);
        Map<Integer, Integer> map = new HashMap<>(Map.of(1, 2));
        assertThat(copy(map.keySet())).containsExactly(1);
        assertThat(copy(map.values())).containsExactly(2);
        assertThat(copy(Collections.unmodifiableCollection(map.values()))).containsExactly(2);
        assertThat(copy(new ArrayList<>(List.of(1, 2, 3)).subList(1, 2))).containsExactly(2);
        assertThat(copy(List.of(1, 2, 3).subList(1, 2))).containsExactly(2);
        assertThat(copy(Collections.unmodifiableMap(Map.of(1, 2)))).isEqualTo(map);
        assertThat(copy(new ArrayDeque<>(List.of(1, 2)))).containsExactly(1, 2);
        assertThat(copy(new AtomicLong(3))).hasValue(3);
    }

    @Test
    void sortedCollectionsKeepTheirComparatorEvenBehindAWrapper() {
        Map<String, Integer> map = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        map.put("a", 1);
        assertThat(copy(Collections.unmodifiableMap(map)).get("A")).isEqualTo(1);
        Set<Integer> set = new TreeSet<>(Comparator.reverseOrder());
        set.addAll(List.of(1, 2));
        assertThat(copy(set)).containsExactly(2, 1);
    }

    @Test
    void cyclesAndSharedObjectsKeepTheirShape() {
        Node parent = new Node("parent");
        Node child = new Node("child");
        List<Node> children = List.of(child, child);
        parent.next = children;
        child.next = parent;

        List<Node> copy = copy(children);

        assertThat(copy.get(0)).isSameAs(copy.get(1)).isNotSameAs(child);
        assertThat(copy.get(0).name).isEqualTo("child");
        assertThat(((Node) copy.get(0).next).next).isEqualTo(copy);
    }

    @Test
    void aSetInACycleFindsItsMembers() {
        Member first = new Member("a");
        Member second = new Member("b");
        first.group = second.group = new HashSet<>(List.of(first, second));

        Set<?> group = (Set<?>) copy(first).group;

        assertThat(group.contains(first) && group.contains(second)).isTrue();
    }

    @Test
    void aCycleMayPassThroughAClassWithItsOwnSerialForm() {
        Hooked outer = new Hooked();
        Hooked inner = new Hooked();
        Node node = new Node("not Serializable");
        outer.next = new ArrayList<>(List.of(node));
        node.next = inner;
        inner.next = outer;
        inner.extra = node;

        Hooked copy = copy(outer);

        Node nodeCopy = (Node) ((List<?>) copy.next).get(0);
        assertThat(((Hooked) nodeCopy.next).next).isSameAs(copy);
        assertThat(((Hooked) nodeCopy.next).extra).isSameAs(nodeCopy);
    }

    @Test
    void serializableClassesKeepTheirRulesAndTheirSuperclassesFields() {
        for (Derived value : List.of(new Derived(), new Hooked())) {
            value.id = 7;
            Derived copy = copy(value);
            assertThat(copy.id).isEqualTo(7);
            assertThat(copy.log).isNotNull();
            assertThat(copy.scratch).isNull();
        }
        Replaced replaced = new Replaced("text");
        List<Replaced> twice = copy(List.of(replaced, replaced));
        assertThat(twice.get(0).text).isEqualTo("text");
        assertThat(twice.get(1)).isSameAs(twice.get(0));
        External external = new External();
        external.number = 3;
        assertThat(copy(external).number).isEqualTo(3);
    }

    @Test
    void aCollectionIsSharedWithItsViews() {
        List<String> lines = new LinkedList<>();
        List<List<String>> copy =
                copy(List.of(Collections.unmodifiableList(lines), Collections.synchronizedList(lines), lines));

        copy.get(2).add("tea");

        assertThat(copy).containsOnly(List.of("tea"));
    }

    @Test
    void aLinkedHashMapKeepsItsKindOfOrder() {
        for (boolean byAccess : List.of(true, false)) {
            Map<Integer, Integer> map = new LinkedHashMap<>(4, 0.75f, byAccess);
            map.put(1, 1);
            Map<Integer, Integer> copy = copy(map);
            copy.put(2, 2);
            copy.get(1);
            assertThat(List.copyOf(copy.keySet())).isEqualTo(byAccess ? List.of(2, 1) : List.of(1, 2));
        }
    }

    @Test
    void whatOnlyJavaSerializationCanWriteIsLeftToIt() {
        Comparator<String> byLength = (Comparator<String> & Serializable) (a, b) -> a.length() - b.length();
        Set<String> set = new TreeSet<>(byLength);
        set.addAll(List.of("ccc", "a"));
        Set<?> copy = (Set<?>) HERE.decode(HERE.encode(set));
        assertThat(copy.contains("z")).isTrue();

        assertThat(copy(new Connected()).connection).isNotNull();
    }

    @Test
    void aValueThatCannotMakeTheTripIsRefusedWithItsClassAndTheCause() {
        Supplier<String> lambda = () -> "";
        assertRefused(new Box(lambda), "is not Serializable, and is a lambda");
        assertRefused(new Box(Thread.currentThread()), "java.lang.Thread is not Serializable");
        assertRefused(new Box(new WeakHashMap<>()), "java.util.WeakHashMap is not Serializable");
        assertRefused(new Doubling(1), "changes 'cents' each time");

        Node node = new Node("a");
        node.next = new Box(node);
        assertRefused(node.next, "is part of its own contents");

        Member member = new Member("a");
        member.group = Set.of(member, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        assertRefused(member, "depends on a cycle");

        Object deep = "";
        for (int i = 0; i < 1001; i++) {
            deep = new Box(deep);
        }
        assertRefused(deep, "nested more than 1000 deep");
    }

    @Test
    void onlyDeeplyImmutableValuesAreShared() {
        for (Object value : immutables()) {
            assertThat(HERE.isImmutable(List.of(new Box(new Fixed(value)))))
                    .as("%s", value)
                    .isTrue();
        }
        List<Object> mutables = new ArrayList<>(mutables());
        mutables.addAll(List.of(new byte[1], new Node("a"), new Derived(), new AtomicLong()));
        for (Object value : mutables) {
            assertThat(HERE.isImmutable(Map.of(1, Optional.of(new Fixed(value)))))
                    .as("%s", value)
                    .isFalse();
        }
    }

    @Test
    void weightErrsHigh() {
        List<Box> boxes =
                IntStream.range(0, 1000).mapToObj(i -> new Box("item " + i)).toList();
        // With compressed pointers each takes 4 bytes in the list, 16 for the record, and 24 + 24 for its string.
        assertThat(HERE.weigh(boxes, HERE.encode(boxes))).isBetween(68_000L, 3 * 68_000L);
    }

    @Test
    void threadsShareACodec() throws Exception {
        List<Callable<Boolean>> tasks = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            Box value = new Box(Collections.nCopies(20, new Box(i)).stream().toList());
            tasks.add(() -> copy(value).equals(value));
        }
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            for (Future<Boolean> equal : threads.invokeAll(tasks)) {
                assertThat(equal.get()).isTrue();
            }
        } finally {
            threads.shutdown();
        }
    }

    private static void assertRefused(Object value, String cause) {
        assertThatThrownBy(() -> HERE.encode(value))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll(value.getClass().getName(), cause);
    }
}
