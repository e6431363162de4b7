"""Nothing passes from one user of a card to the next."""

import fcntl

import pytest

import images
from cards import (READ_CARD, as_second_user, await_drains, cards, drains, loaded_id, loads,
                   needs_root, plain_id, put, run_job, settle, store, tool_calls)
from harness import as_user, running_cluster, wait_until
from torque import User

pytestmark = [pytest.mark.by_release, needs_root]
SECRET, BLANK, FFT = "5e" * 16, "b1" * 16, "11" * 16
CARD = "--gres=fpga:1"
READ = f"sh -c '{READ_CARD}'"
FORMATS = {"arria10": (".gbs", lambda afu: images.gbs(afu=afu)),
           "u280": (".xclbin", images.xclbin)}


def site(card_type, settings=""):
    return f"""
[[nodes]]
names = "n1"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{{ type = "{card_type}" }}]

[fpga]
user_images = true
{settings}
"""


def secret_file(cluster, card_type="arria10"):
    extension, make = FORMATS[card_type]
    return put(cluster, "takeover" + extension, make(SECRET))


def public_view(cluster):
    return "".join(cluster.run(command, check=False, **as_user("daemon")).stdout for command in (
        "mortise fpga --json", "mortise fpga", "mortise nodes", "scontrol show node",
        "scontrol show job", "qstat -f"))


@pytest.mark.parametrize("card_type, settings, found", [
    ("u280", "", "0" * 32), ("arria10", 'blank = "blank"', BLANK), ("arria10", "", FFT)],
    ids=["amd", "intel", "intel without a blank"])
def test_a_second_user_can_neither_find_nor_name_a_design(card_type, settings, found):
    with running_cluster(site(card_type, settings)) as cluster:
        store(cluster, "a_fft", images.gbs(afu=FFT))
        store(cluster, "blank", images.gbs(afu=BLANK))
        file = secret_file(cluster, card_type)
        job = cluster.start(f"{CARD} --fpga-image={file}")
        wait_until(lambda: cards(cluster)["n1", 0]["private"], "it is not loaded")
        shown = public_view(cluster)
        cluster.cancel(job.id)

        user = User(cluster)
        user.output_of(f"-l fpga_image={cluster.folder / file}", "true")
        failed = cluster.submit(f"-H {CARD} --fpga-image={file}")
        (cluster.folder / file).unlink()
        cluster.run(f"scontrol release {failed}")
        cluster.wait_for(failed, "FAILED")
        shown += public_view(cluster) + cluster.run(f"mortise why {failed}").stdout
        # From 24.11, Slurm itself shows everybody a job's command line.
        shown = "\n".join(line for line in shown.splitlines() if "SubmitLine=" not in line)
        assert "(private)" in shown and "takeover" not in shown and SECRET not in shown
        assert plain_id(as_second_user(cluster, CARD, READ).stdout) == found


def test_a_design_that_a_job_loaded_by_itself_is_private_too():
    with running_cluster(site("arria10", 'blank = "blank"')) as cluster:
        store(cluster, "blank", images.gbs(afu=BLANK))
        run_job(cluster, CARD, f"{cluster.state}/dev/n1/bin/fpgaconf -S 0 -B 0x11 -D 0 -F 0 "
                               + secret_file(cluster))
        assert SECRET not in public_view(cluster)
        assert plain_id(run_job(cluster, CARD, READ).stdout) == SECRET
        assert plain_id(as_second_user(cluster, CARD, READ).stdout) == BLANK


def test_a_design_that_cannot_be_removed_keeps_the_card_from_others():
    with running_cluster(site("arria10")) as cluster:
        run_job(cluster, f"{CARD} --fpga-image={secret_file(cluster)}")
        record = cluster.state / "dev/n1/spool/0000:11:00.0.json"
        for _ in ("at once", "after a reboot"):
            refused = as_second_user(cluster, CARD, READ)
            assert (refused.returncode, refused.stdout) == (1, "")
            assert "another user's design" in refused.stderr and drains(cluster) == {}
            with open(f"{record}.lock") as lock:  # a health check would save what it half read
                fcntl.flock(lock, fcntl.LOCK_EX)
                record.write_text(record.read_text().replace('"boot":"', '"boot":"earlier'))
        own = put(cluster, "own.gbs", images.gbs(afu=FFT))
        assert plain_id(as_second_user(cluster, f"{CARD} --fpga-image={own}", READ).stdout) == FFT


def test_another_users_xclbin_with_the_same_uuid_is_really_loaded():
    with running_cluster(site("u280")) as cluster:
        store(cluster, "fft", images.xclbin(FFT))
        run_job(cluster, f"{CARD} --fpga-image=fft")
        for options in ("--fpga-image=fft", ""):  # the store's image stays, as a fresh copy
            assert plain_id(as_second_user(cluster, f"{CARD} {options}", READ).stdout) == FFT
            assert [call.split()[1] for call in tool_calls(cluster, "xbutil")][1:3] == [
                "reset", "program"]
            (cluster.state / "dev/n1/tools.log").write_text("")
            run_job(cluster, f"{CARD} --fpga-image=fft")
            (cluster.state / "dev/n1/tools.log").write_text("xbutil program\n")


def test_a_load_that_does_nothing_is_seen_under_the_same_id():
    with running_cluster(site("arria10", 'blank = "blank"')) as cluster:
        store(cluster, "blank", images.gbs(afu=BLANK))
        run_job(cluster, f"{CARD} --fpga-image={secret_file(cluster)}")
        cluster.run("mortise fpga fault n1 0 load-does-nothing")
        twin = put(cluster, "twin.gbs", images.gbs(b"other bits", afu=SECRET))
        refused = as_second_user(cluster, f"{CARD} --fpga-image={twin}", "echo ran")
        assert (refused.returncode, refused.stdout) == (1, "") and SECRET not in refused.stderr


def test_the_sites_command_clears_the_memory_between_users(folder):
    wipe, log = folder / "wipe", folder / "log"
    wipe.write_text(f'#!/bin/sh\necho "$@" >>{log}\n! grep stuck {log}\n')
    wipe.chmod(0o755)
    with running_cluster(site("u280", f'clear = ["{wipe}", "{{type}}", "{{pci}}", "$HOME;"]')
                         ) as cluster:
        for _ in range(2):
            run_job(cluster, CARD)
        assert not log.exists()
        for _ in range(2):
            assert as_second_user(cluster, CARD).returncode == 0
        assert log.read_text() == "u280 0000:11:00.1 $HOME;\n"

        log.write_text("stuck\n")
        assert run_job(cluster, CARD, "echo ran", check=False).stdout == ""
        assert "wipe failed on card 0000:11:00.1 with status 1: stuck" in await_drains(
            cluster, "n1")["n1"]


def test_a_job_that_ssh_could_join_has_a_clean_card_before_any_step():
    with running_cluster(site("arria10")) as cluster:
        run_job(cluster, f"{CARD} --fpga-image={secret_file(cluster)}")
        # Only the helper reads this flag here, since slurmd would want cgroups for it.
        conf = cluster.folder / "slurm.conf"
        conf.write_text((cluster.state / "etc/slurm.conf").read_text()
                        .replace("proctrack/linuxproc", "proctrack/cgroup")
                        + "PrologFlags=Contain\n")
        for name in ("mortise.toml", "images"):
            (cluster.folder / name).symlink_to(cluster.state / "etc" / name)

        def after_prolog():
            job = cluster.allocate(CARD)
            cluster.run([cluster.state / "lib/fpga-health", conf, "before", job.id, 1,
                         "0000:11:00.0"], {"SLURMD_NODENAME": "n1"}, check=False)
            return cluster.job(job.id).state, loaded_id(cluster, "n1", "0000:11:00.0")
        assert after_prolog() in [("CANCELLED", SECRET), ("COMPLETING", SECRET)]
        settle(cluster)
        store(cluster, "fft", images.gbs(afu=FFT))
        assert (after_prolog(), loads(cluster)) == (("RUNNING", FFT), 2)
