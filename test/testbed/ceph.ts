import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellCommand } from "../../src/text/shell";
import { succeed } from "./cli";
import { scratch } from "./files";
import { eventually, freePort, startServer } from "./servers";
import { TOOLS } from "./tools";

const INSTALLED = join(TOOLS, "ceph/usr");
const LIBRARIES = join(INSTALLED, "lib/x86_64-linux-gnu");
const PATHS = {
  LD_LIBRARY_PATH: [LIBRARIES, join(LIBRARIES, "ceph"), join(TOOLS, "ceph/lib/x86_64-linux-gnu")].join(delimiter),
  PYTHONPATH: join(INSTALLED, "lib/python3/dist-packages"),
};

const configuration = (folder: string, fsid: string, monitor: string, osdBytes: number) => `[global]
fsid = ${fsid}
mon host = ${monitor}
public addr = 127.0.0.1
cluster addr = 127.0.0.1
ms bind msgr1 = false
auth cluster required = none
auth service required = none
auth client required = none
run dir = ${folder}
admin socket =
keyring = /dev/null
crash dir = ${folder}
log to file = false
mon cluster log to file = false
mon data = ${folder}/mon
mgr data = ${folder}/mgr
osd data = ${folder}/osd.$id
plugin dir = ${LIBRARIES}/ceph
erasure code dir = ${LIBRARIES}/ceph/erasure-code
osd class dir = ${LIBRARIES}/rados-classes
mgr module path = ${INSTALLED}/share/ceph/mgr
mgr initial modules =
mon data avail crit = 0
paxos propose interval = 0.1
mgr stats period = 1
mgr tick period = 1
osd heartbeat interval = 1
osd mon report interval = 1
osd crush chooseleaf type = 0
osd pool default pg autoscale mode = off
bluestore block size = ${osdBytes}
bluestore block create = true
bluefs buffered io = true
`;

/** Starts a real monitor, manager and OSDs on loopback. Each OSD is BlueStore on a sparse file. */
export async function startCeph({ osds, osdBytes }: { osds: number; osdBytes: number }) {
  const [folder, fsid, monitor] = [scratch(), randomUUID(), `v2:127.0.0.1:${await freePort()}`];
  const CEPH_CONF = join(scratch({ "ceph.conf": configuration(folder, fsid, monitor, osdBytes) }), "ceph.conf");
  const env = { PATH: process.env.PATH, ...PATHS, CEPH_CONF };
  const program = (name: string) => join(INSTALLED, "bin", name);
  const run = (name: string, ...args: (string | number)[]) => succeed(program(name), args.map(String), { env });
  const ceph = (...args: (string | number)[]) => run("ceph", "--connect-timeout=60", "--format=json", ...args);

  const servers = new Map<string, ReturnType<typeof startServer>>();
  const start = (kind: string, id: string | number) =>
    servers.set(`${kind}.${id}`, startServer(program(`ceph-${kind}`), ["--foreground", `--id=${id}`], env));
  const stop = () => Promise.all([...servers.values()].map((server) => server.stop()));

  try {
    const map = join(folder, "monmap");
    await run("monmaptool", "--create", "--fsid", fsid, "--addv", "a", `[${monitor}]`, map);
    await run("ceph-mon", "--mkfs", "--id=a", "--monmap", map);
    start("mon", "a");
    mkdirSync(join(folder, "mgr"));
    start("mgr", "a");
    for (let id = 0; id < osds; id++) {
      const uuid = randomUUID();
      await ceph("osd", "new", uuid, id);
      mkdirSync(join(folder, `osd.${id}`));
      await run("ceph-osd", "--mkfs", `--id=${id}`, "--osd-uuid", uuid);
      start("osd", id);
    }
    await eventually("the OSDs", async () => (await ceph("df")).json.stats.total_bytes === osds * osdBytes, 180);
  } catch (error) {
    await stop();
    const logs = [...servers].map(([name, server]) => `${name}: ${server.log().slice(-2000)}`);
    throw new Error(`Ceph did not start:\n${logs.join("\n")}`, { cause: error });
  }

  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const bin = scratch({
    ceph: `#!/bin/sh\nexec ${shellCommand(["/usr/bin/env", ...settings, program("ceph")])} "$@"\n`,
  });
  chmodSync(join(bin, "ceph"), 0o755);

  return {
    /** A folder for the PATH, in which `ceph` is the client of this cluster. */
    bin,
    ceph,
    run,
    untilClean: () =>
      eventually("every placement group to be clean", async () => {
        const { num_pg_by_state } = (await ceph("pg", "stat")).json.pg_summary;
        return num_pg_by_state.every(({ name }) => name === "active+clean");
      }),
    stop,
  };
}

export type Ceph = Awaited<ReturnType<typeof startCeph>>;
