#!/usr/bin/python3 -IS
"""Runs the host's scripts as root. Requests and answers are lines of JSON on a virtio serial port."""
import _thread
import glob
import json
import os
import time

ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root", "LANG": "C.UTF-8"}

while not (ports := glob.glob("/dev/vport*p1")):
    time.sleep(0.1)
port = os.open(ports[0], os.O_RDWR)
answers = open(port, "w", closefd=False)
answering = _thread.allocate_lock()


def answer(**fields):
    with answering:
        print(json.dumps(fields), file=answers, flush=True)


def memory_file(content=b""):
    file = os.memfd_create("agent")
    os.pwrite(file, content, 0)
    return file


def text_of(file):
    return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")


def run(request):
    # Files, not pipes: a process that the script leaves in the background does not hold up the answer.
    streams = [memory_file(bytes.fromhex(request["stdin"])), memory_file(), memory_file()]
    try:
        child = os.posix_spawn(
            "/bin/bash",
            ["bash", "-c", request["script"]],
            ENVIRONMENT,
            file_actions=[(os.POSIX_SPAWN_DUP2, file, number) for number, file in enumerate(streams)],
            setsid=True,
            setsigdef=[13, 25],  # SIGPIPE and SIGXFSZ, which Python ignores
        )
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        result = dict(code=code if code >= 0 else 128 - code, stdout=text_of(streams[1]), stderr=text_of(streams[2]))
        answer(id=request["id"], **{"return": result})
    except (OSError, ValueError) as error:
        answer(id=request["id"], error={"desc": str(error)})
    finally:
        for file in streams:
            os.close(file)


answer(event="READY")
for line in open(port, "rb", closefd=False):
    _thread.start_new_thread(run, (json.loads(line),))
