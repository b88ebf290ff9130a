// What AddressSanitizer needs to know in order to run over HIP. It looks these functions up by
// name, so a test needs no options of its own, and those of whoever runs it still apply.

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers chose the names
extern "C" {

// The stand-in is preloaded ahead of the sanitizer, but replaces none of its functions. HIP's
// compiler installs a signal stack of its own, and the sanitizer misreads its thread-local blocks.
// To suppress HIP's leaks, each process would read the debug information of all its libraries,
// though the rules below need only their names. ASAN_OPTIONS=symbolize=1 puts it back in reports.
const char *__asan_default_options() {
    return "verify_asan_link_order=0:use_sigaltstack=0:intercept_tls_get_addr=0:symbolize=0";
}

// HIP and its compiler keep memory to the end. Where HIP 6 brings its own libstdc++, the stack
// traces stop there; our libraries link theirs statically, so that rule hides nothing of ours.
const char *__lsan_default_suppressions() {
    return "leak:libamdhip64.so\nleak:libhiprtc.so\nleak:libamd_comgr.so\nleak:libstdc++.so\n";
}

// Some tests require an empty stderr.
const char *__lsan_default_options() {
    return "print_suppressions=0";
}

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
