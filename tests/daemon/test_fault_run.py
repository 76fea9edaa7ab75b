from tests.benchmarks import faults


def test_a_short_fault_run(tmp_path):
    report = faults.run(tmp_path, events=2000, clients=8, repositories=3)
    assert set(report.faults) == set(faults.FAULTS)
    assert [name for name, met in report.guarantees().items() if not met] == [], report
