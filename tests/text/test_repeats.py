from caseloop.text.repeats import distinct_lines


def test_a_short_text_keeps_every_line_once():
    assert distinct_lines("took 5 ms\n took 6 ms\ntook 5 ms") == ["took 5 ms", "took 6 ms"]


def test_a_long_log_keeps_its_extremes_its_codes_and_its_odd_lines():
    log = [f"job {n * 7919:012x} ended with code 0 after {100 + n % 700} ms" for n in range(3000)]
    rare = [
        "job 00000000beef ended with code 137 after 300 ms",
        "job 00000000cafe ended with code 0 after 9000.5 ms",
        "job 00000000face ended with code 0 after -2 ms",
        "job 00000000fade ended with code 0 after 300 s",
        "the spool is full",
    ]
    kept = distinct_lines("\n".join(log[:1500] + rare + log[1500:]))
    assert [line for line in kept if line in rare] == rare
    assert len(kept) < 20
