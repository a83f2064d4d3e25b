from csiwatch.cli.console import with_flags


def test_the_librarys_keywords_become_the_flags_of_a_command():
    assert with_flags("workers=1 runs it here") == "--jobs 1 runs it here"
    assert with_flags("give rate= or axes='time,rx'") == "give --rate or --axes time,rx"
