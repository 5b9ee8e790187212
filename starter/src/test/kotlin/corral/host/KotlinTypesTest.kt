package corral.host

import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.RegisterExtension

/** V8: what Kotlin's compiler and library put into ordinary values and keys. */
class KotlinTypesTest {

    sealed interface Status
    object Active : Status
    data object Closed : Status, java.io.Serializable {
        private fun readResolve(): Any = Closed
    }

    data class Account(val status: Status, val tags: List<String> = listOf(), val id: Long? = null)

    class Report(val title: String) {
        val heading by lazy { title.uppercase() }
    }

    @JvmField
    @RegisterExtension
    internal val hosts = Hosts()

    @Test
    fun anObjectComesBackAsItself() {
        val (a, b) = List(2) { hosts.start() }
        for (status in listOf(Active, Closed)) {
            a.read(status.javaClass.name, Account(status))

            assertThat((b.read(status.javaClass.name, "a miss") as Account).status).isSameAs(status)
        }
    }

    @Test
    fun builtCollectionsAndLazyPropertiesAreCached() {
        val (a, b) = List(2) { hosts.start() }
        val built = mapOf("list" to buildList { add(Account(Active)) }, "map" to buildMap { put(1, buildSet { add(2) }) })
        a.read("built", built)
        a.read("lazy", Report("sales"))

        assertThat(b.read("built", "a miss")).isEqualTo(built)
        assertThat((b.read("lazy", "a miss") as Report).heading).isEqualTo("SALES")
    }

    @JvmRecord
    data class Grant(val roles: List<String>, val limit: String? = "default")

    @Test
    fun aNullInARecordDoesNotBecomeItsDefault() {
        val a = hosts.start()
        a.read("key", Grant(arrayListOf("admin"), null))

        assertThat(a.read("key", "a miss")).isEqualTo(Grant(listOf("admin"), null))
    }

    @Test
    fun aDataClassIsAKeyWhoseEvictionClearsNothingElse() {
        val (a, b) = List(2) { hosts.start() }
        a.read("bystander", "stays")
        for (status in listOf(Active, Closed)) {
            a.read(Account(status), "old")
            assertThat(b.read(Account(status), "a miss")).isEqualTo("old")

            a.things().evict(Account(status))

            b.awaitMiss(Account(status))
        }
        assertThat(b.read("bystander", "a miss")).isEqualTo("stays")
    }
}
