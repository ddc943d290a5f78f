from tests.fakes.command import run, wait_for


def test_daily_jobs_follow_a_new_time_zone_unless_they_were_given_their_own(server):
    run("config", "set", "user.timezone", "Asia/Tokyo")
    daily = ("jobs", "add", "--every", "day at 07:30", "--say")
    jobs = run(*daily, "Stretch"), run(*daily, "Call", "--tz", "Tokyo")
    run("config", "set", "user.timezone", "Asia/Kolkata")
    times = [run("jobs", "next", each.stdout.strip()).stdout.strip().partition("T")[2] for each in jobs]
    assert times == ["07:30:00+05:30", "07:30:00+09:00"]


def test_setup_says_when_the_cap_in_dollars_cannot_hold(server, configure):
    choose = (
        "setup",
        "--provider",
        "openai-compatible",
        "--base-url",
        server.base_url,
        "--model",
        "test-model",
    )
    assert "only the token cap holds" in run(*choose).stderr
    configure(provider={"cost_per_1k_input_tokens": 0, "cost_per_1k_output_tokens": 0})
    assert "token cap" not in run(*choose).stderr


def test_tasks_and_crabs_are_not_billed_as_chat(server):
    run("jobs", "run", run("jobs", "add", "--in", "1h", "--do", "Say the tide").stdout.strip())
    run("crab", "new", "Pinch")
    run("crab", "run", "pinch", "--cycles", "1")
    by_purpose = run("usage").stdout.partition("PURPOSE")[2].partition("MODEL")[0]
    assert {line.split()[0] for line in by_purpose.strip().splitlines()[1:]} == {"task", "crab"}


def test_the_list_of_crabs_says_why_one_sleeps(server, configure, service):
    configure(budget={"background_daily_usd": 0}, crab={"quiet_hours": "00:00-23:59"})
    run("crab", "new", "Pinch")
    wait_for(lambda: "Pinch: " in run("crab", "list").stderr)
