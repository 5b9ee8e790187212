package corral.cache.codec;

import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.net.URL;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/**
 * The classes that may be made from bytes in Redis: well-known value types, those in the application's packages, those
 * that a declared type reaches, and those that this instance has itself been given to cache. A name is checked before
 * its class is loaded.
 */
final class AllowList {

    /** Value types, and the classes that they are serialized through. Each stands for its nested classes too. */
    private static final Pattern VALUE_TYPES = Pattern.compile("""
            ( boolean|byte|char|short|int|long|float|double | \\[+[ZBCSIJFD]
            | java\\.lang\\.(Object|Boolean|Byte|Character|Short|Integer|Long|Float|Double|Number|Enum|Class
                |String|StringBuilder|StringBuffer|StackTraceElement|Throwable|Exception|RuntimeException)
            | java\\.math\\.\\w+
            | java\\.time\\.(chrono\\.|temporal\\.|zone\\.)?\\w+
            | java\\.sql\\.(Date|Time|Timestamp)
            | java\\.net\\.URI
            | java\\.util\\.(\\w*(List|Set|Map|Queue|Deque)|Vector|Stack|Hashtable|Properties|Arrays|Collections
                |ImmutableCollections|CollSer|KeyValueHolder|Comparators|ReverseOrder\\w+View|Optional\\w*
                |UUID|Locale|Currency|Date|Calendar|GregorianCalendar|TimeZone|SimpleTimeZone)
            | java\\.util\\.concurrent\\.(Concurrent\\w+|CopyOnWrite\\w+|LinkedBlocking\\w+|TimeUnit
                |atomic\\.Atomic(Boolean|Integer|Long|Reference)
                |locks\\.(ReentrantLock|AbstractQueuedSynchronizer))
            | java\\.util\\.regex\\.Pattern
            | sun\\.util\\.calendar\\.ZoneInfo
            | java\\.io\\.Serializable
            | kotlin\\.(Pair|Triple|Unit|InitializedLazyImpl
                |collections\\.(Empty(List|Set|Map)|builders\\.Serialized(Collection|Map)))
            | org\\.springframework\\.security\\.(core\\.(userdetails\\.User|authority\\.\\w+Authority
                    |context\\.SecurityContextImpl)
                |authentication\\.\\w+AuthenticationToken|web\\.authentication\\.WebAuthenticationDetails
                |oauth2\\.(jwt\\.Jwt|core\\.(oidc\\.)?(user\\.)?(\\w+(Token|Authority|User)|OidcUserInfo)))
            | org\\.springframework\\.cache\\.(support\\.NullValue|interceptor\\.SimpleKey)
            | org\\.springframework\\.data\\.(domain\\.(PageImpl|SliceImpl|PageRequest|Unpaged|Sort|Range|Limit)
                |geo\\.(Point|Box|Circle|Polygon|Distance|Metrics|GeoResults?|GeoPage)|web\\.PagedModel)
            | org\\.springframework\\.http\\.(ResponseEntity|HttpEntity|(ReadOnly)?HttpHeaders|HttpStatus|HttpMethod
                |DefaultHttpStatusCode|MediaType|ProblemDetail)
            | org\\.springframework\\.util\\.(\\w*MultiValueMap(Adapter)?|LinkedCaseInsensitiveMap|MimeType)
            | org\\.hibernate\\.(collection\\.spi\\.Persistent\\w+
                |proxy\\.(HibernateProxy|pojo\\.bytebuddy\\.SerializableProxy))
            )(\\$[\\w$]+)?""", Pattern.COMMENTS);

    /** The name of an array class, around the name of its elements' class. */
    private static final Pattern ARRAY = Pattern.compile("^\\[+L(.*);$");

    final ClassLoader classLoader;
    private final List<String> prefixes;
    private final Map<String, Class<?>> known = new ConcurrentHashMap<>();
    private final Set<Type> declaredTypes = ConcurrentHashMap.newKeySet();

    AllowList(ClassLoader classLoader, List<String> packages) {
        this.classLoader = classLoader;
        // People also write "com.acme." and "com.acme.*". A blank entry allows nothing.
        this.prefixes = packages.stream()
                .map(name -> name.strip().replaceFirst("[.*]+$", "") + ".")
                .toList();
    }

    void learn(Class<?> type) {
        if (known.containsKey(type.getName())) {
            return;
        }
        // Java serialization and Hibernate's proxies name these, and none of them can be instantiated.
        Stream.concat(Classes.hierarchy(type).stream(), ClassUtils.getAllInterfacesForClassAsSet(type).stream())
                .filter(parent -> Modifier.isAbstract(parent.getModifiers()))
                .forEach(parent -> known.putIfAbsent(parent.getName(), parent));
        if (type.getName().startsWith("org.springframework.security.oauth2.")) {
            // A token's issuer is a URL. It is not a value type otherwise, because hashing one looks its host up.
            learn(URL.class);
        }
        known.putIfAbsent(type.getName(), type);
    }

    /** Loads an allowed class without initialising it. */
    Class<?> load(String name) {
        Class<?> type = known.get(name);
        if (type != null) {
            return type;
        }
        String element = ARRAY.matcher(name).replaceFirst("$1");
        if (!known.containsKey(element)
                && prefixes.stream().noneMatch(element::startsWith)
                && !VALUE_TYPES.matcher(element).matches()) {
            throw new Refusal("It names a class that is not on the allow-list.");
        }
        type = ClassUtils.resolveClassName(name, classLoader);
        learn(type);
        return type;
    }

    Class<?> load(String name, long fingerprint) {
        Class<?> type = load(name);
        if (Classes.fingerprint(type) != fingerprint) {
            throw new Refusal("%s has changed since it was written, or two class loaders have it.", type.getName());
        }
        return type;
    }

    void addReachableFrom(Type declared) {
        if (declaredTypes.contains(declared)) {
            return;
        }
        Set<Type> seen = new HashSet<>();
        Deque<Type> pending = new ArrayDeque<>(List.of(declared));
        while (!pending.isEmpty()) {
            Type type = pending.pop();
            if (seen.add(type)) {
                if (type instanceof Class<?> found) {
                    learn(found);
                }
                try {
                    pending.addAll(namedBy(type));
                } catch (LinkageError | TypeNotPresentException absent) {
                    // The class needs a library that the host lacks, so no value will be of it.
                }
            }
        }
        declaredTypes.add(declared);
    }

    private static List<Type> namedBy(Type type) {
        List<Type> named = new ArrayList<>();
        if (type instanceof ParameterizedType generic) {
            named.add(generic.getRawType());
            Collections.addAll(named, generic.getActualTypeArguments());
        } else if (type instanceof GenericArrayType array) {
            named.add(array.getGenericComponentType());
        } else if (type instanceof WildcardType wildcard) {
            Collections.addAll(named, wildcard.getUpperBounds());
            Collections.addAll(named, wildcard.getLowerBounds());
        } else if (type instanceof TypeVariable<?> variable) {
            Collections.addAll(named, variable.getBounds());
        } else if (type instanceof Class<?> array && array.isArray()) {
            named.add(array.getComponentType());
        } else if (type instanceof Class<?> plain && !Classes.isJdk(plain)) {
            for (Field field : Classes.fields(plain)) {
                if (!Modifier.isTransient(field.getModifiers()) && Classes.isOpen(field)) {
                    named.add(field.getGenericType());
                }
            }
            if (plain.getGenericSuperclass() != null) {
                named.add(plain.getGenericSuperclass());
            }
            if (plain.isSealed()) {
                Collections.addAll(named, plain.getPermittedSubclasses());
            }
            if (Classes.declaresMethod(plain, "writeReplace")) {
                // What stands in for a class is by custom nested in it.
                Collections.addAll(named, plain.getDeclaredClasses());
            }
        }
        return named;
    }
}
