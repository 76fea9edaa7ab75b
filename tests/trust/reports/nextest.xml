<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="6" failures="3" errors="0" uuid="12a4d7d5-7c70-46ca-ac56-033f47f783a4" timestamp="2026-12-25T16:57:06.356+00:00" time="0.213">
    <testsuite name="web-shop" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="cart::tests::starts_empty" classname="web-shop" timestamp="2026-12-25T16:57:06.356+00:00" time="0.068">
            <failure message="thread &apos;cart::tests::starts_empty&apos; (3578) panicked at src/cart.rs:4:25" type="test failure with exit code 101">thread &apos;cart::tests::starts_empty&apos; (3578) panicked at src/cart.rs:4:25:
full
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test cart::tests::starts_empty ... FAILED

failures:

failures:
    cart::tests::starts_empty

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;cart::tests::starts_empty&apos; (3578) panicked at src/cart.rs:4:25:
full
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="cache::tests::starts_empty" classname="web-shop" timestamp="2026-12-25T16:57:06.357+00:00" time="0.077">
        </testcase>
    </testsuite>
    <testsuite name="web-shop::cache" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="expires" classname="web-shop::cache" timestamp="2026-12-25T16:57:06.434+00:00" time="0.078">
            <failure message="thread &apos;expires&apos; (3586) panicked at tests/cache.rs:2:16" type="test failure with exit code 101">thread &apos;expires&apos; (3586) panicked at tests/cache.rs:2:16:
kept
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test expires ... FAILED

failures:

failures:
    expires

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.02s

</system-out>
            <system-err>
thread &apos;expires&apos; (3586) panicked at tests/cache.rs:2:16:
kept
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="works" classname="web-shop::cache" timestamp="2026-12-25T16:57:06.454+00:00" time="0.077">
        </testcase>
    </testsuite>
    <testsuite name="web-shop::cart" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="expires" classname="web-shop::cart" timestamp="2026-12-25T16:57:06.512+00:00" time="0.050">
        </testcase>
        <testcase name="works" classname="web-shop::cart" timestamp="2026-12-25T16:57:06.532+00:00" time="0.037">
            <failure message="thread &apos;works&apos; (3591) panicked at tests/cart.rs:4:14" type="test failure with exit code 101">thread &apos;works&apos; (3591) panicked at tests/cart.rs:4:14:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test works ... FAILED

failures:

failures:
    works

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;works&apos; (3591) panicked at tests/cart.rs:4:14:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
