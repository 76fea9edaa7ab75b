import pytest

from tests.benchmarks import faults


def test_a_short_fault_run(tmp_path):
    report = faults.run(tmp_path, events=2000, clients=8, repositories=3)
    assert set(report.faults) == set(faults.FAULTS)
    assert [name for name, met in report.guarantees().items() if not met] == [], report


@pytest.mark.parametrize(
    "counts, is_flat", [([36, 36], True), ([36, 39, 39], True), ([36, 37, 38, 39, 40], False)]
)
def test_one_step_in_descriptors_is_no_leak_but_steady_growth_is(tmp_path, monkeypatch, counts, is_flat):
    run, remaining = faults.Run(tmp_path, clients=1, repositories=0, seed=0), iter(counts)
    run.report.calls += [(True, "passed", 0), (False, "denied", 0)]
    monkeypatch.setattr(run, "sample", lambda: run.report.descriptors.append(next(remaining)))
    run.look_for_leaks(events=0)
    assert run.report.descriptors == counts
    assert all(run.report.guarantees().values()) == is_flat
