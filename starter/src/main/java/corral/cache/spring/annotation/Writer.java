package corral.cache.spring.annotation;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes writes when their caller's situation allows: at the end of its transaction, before its future ends, or now.
 *
 * @param call the annotated call that asks for them, if one does
 */
record Writer(
        Transactions transactions,
        ErrorHandling errors,
        @Nullable InterceptedCall call) {

    void write(List<Write> writes) {
        Transaction transaction = transactions.current();
        if (transaction != null) {
            writes.forEach(transaction::write);
        } else if (call == null) {
            SentWrites.of(writes, null).await();
        } else if (!writes.isEmpty()) {
            call.write(call.isAsync() ? writes : reportingToInterceptor(writes));
        }
    }

    /** Spring asks for these to take effect at once. In a transaction, they are made again at the end. */
    void writeAtOnce(List<Write> evictions) {
        if (transactions.current() != null) {
            SentWrites.of(call == null ? evictions : reportingToInterceptor(evictions), null)
                    .await();
        }
        write(evictions);
    }

    private List<Write> reportingToInterceptor(List<Write> writes) {
        return writes.stream()
                .map(write -> write.reportingTo(errors::throwForInterceptor))
                .toList();
    }
}
