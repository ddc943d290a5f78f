from tests.fakes.command import run, wait_for


def test_a_new_time_zone_names_the_jobs_that_stay_in_the_old_one(server):
    assert run("config", "set", "user.timezone", "Asia/Tokyo").stderr == "Saved.\n"
    daily = run("jobs", "add", "--every", "day at 07:30", "--say", "Stretch").stdout.strip()
    run("jobs", "add", "--in", "1h", "--say", "Tea")
    told = run("config", "set", "user.timezone", "Asia/Kolkata").stderr
    assert f"{daily} Stretch: at 07:30 every day in Asia/Tokyo, here 04:00" in told
    assert "Tea" not in told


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
