"""Routes that OpenSM computes in ibsim, as Weft reads them and as ibtracert follows them."""

import itertools
import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path


def net_file(hosts, cables):
    """`hosts` has each host's switch, and `cables` pairs of switches."""
    ports = {}
    text = ""
    for number, switch in enumerate(hosts):
        ports.setdefault(switch, []).append(f'"node{number} mlx5_0"[1]')
        text += f'Hca 1 "node{number} mlx5_0"\n[1] "{switch}"[{len(ports[switch])}]\n\n'
    for one, other in cables:
        near, far = ports.setdefault(one, []), ports.setdefault(other, [])
        near.append(f'"{other}"[{len(far) + 1}]')
        far.append(f'"{one}"[{len(near)}]')
    for switch, peers in ports.items():
        lines = "".join(f"[{port}] {peer}\n" for port, peer in enumerate(peers, 1))
        text = f'Switch 12 "{switch}"\n{lines}\n{text}'  # OpenSM runs on the first node
    return text


FAT_TREE = net_file(
    [f"leaf {n // 2}" for n in range(8)],
    [(f"leaf {n}", f"spine {n // 2 * 2 + up}") for n in range(4) for up in range(2)]
    + [(f"spine {n}", f"core {n % 2 * 2 + up}") for n in range(4) for up in range(2)])
RING = net_file([f"ring {n % 5}" for n in range(6)],
                [(f"ring {n}", f"ring {(n + 1) % 5}") for n in (0, 0, 1, 2, 3, 4)])

TOPOLOGIES = {"discovered": "ibnetdiscover", "ports": "ibnetdiscover -p", "links": "iblinkinfo",
              "link_lines": "iblinkinfo -l", "switches": "iblinkinfo --switches-only"}
TABLES = {"fts": "dump_fts", "fts_all": "dump_fts -a", "fts_bare": "dump_fts -n"}


def hops_in(route):
    """Each hop that ibtracert or `weft route` prints: the output port, and the next node's port
    and name."""
    return [(*re.findall(r"\[(\d+)\]", line), re.search(r'"([^"]*?)( \(.*)?"', line)[1])
            for line in route.splitlines() if line.startswith("[")]


class ManagedFabric(unittest.TestCase):
    def manage(self, net, opensm_options):
        """Starts ibsim and OpenSM. The fabric stays running, and its dumps are in the folder."""
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {
            "IBSIM_SOCKNAME": self.folder.name, "OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."}
        (self.folder / "net").write_text(net)
        simulator = self.enterContext(subprocess.Popen(
            ["ibsim", "--start", "--no-console", "net"], cwd=self.folder, env=self.environment,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.addCleanup(simulator.kill)
        deadline = time.monotonic() + 60
        while f"@{self.folder.name}:ctl" not in Path("/proc/net/unix").read_text():
            self.assertLess(time.monotonic(), deadline, "ibsim has not started")
            time.sleep(0.05)
        self.output(f"ibsim-run opensm --once -f log -D 0x43 --dump_files_dir . {opensm_options}")
        for name, command in (TOPOLOGIES | TABLES).items():
            (self.folder / name).write_text(self.output(f"ibsim-run {command}"))

    def output(self, command):
        done = subprocess.run(command.split(), cwd=self.folder, env=self.environment, text=True,
                              capture_output=True, timeout=120, check=False)
        self.assertEqual(done.returncode, 0, f"{command}: {done.stderr}")
        return done.stdout

    def weft(self, command, topology="discovered", tables="opensm-lfts.dump", hosts=""):
        (self.folder / "s.toml").write_text(
            f'[fabric]\nprotocol = "infiniband"\ntopology = "file"\nfile = "{topology}"\n'
            f'routing_engine = "file"\nroutes = "{tables}"\n')
        return self.output(f"weft {command} s.toml {hosts}")

    def assert_routes_agree(self):
        discovered = (self.folder / "discovered").read_text()
        lids = dict(re.findall(r'"(node\d+) mlx5_0" lid (\d+)', discovered))
        traced = {pair: hops_in(self.output(f"ibsim-run ibtracert {lids[pair[0]]} {lids[pair[1]]}"))
                  for pair in itertools.permutations(lids, 2)}
        self.assertTrue(traced and all(traced.values()))
        files = [(topology, "opensm-lfts.dump") for topology in ("net", *TOPOLOGIES)]
        files += [("discovered", tables) for tables in ("opensm.fdbs", *TABLES)]
        for topology, tables in files:
            with self.subTest(topology=topology, tables=tables):
                routes = [self.weft("route", topology, tables, f"{source} {destination}")
                          for source, destination in itertools.permutations(range(len(lids)), 2)]
                self.assertEqual(
                    {tuple(re.findall(r'(?:From|To) \w+ "(\w+)', route)): hops_in(route)
                     for route in routes}, traced)

    def test_fat_tree_under_ftree(self):
        self.manage(FAT_TREE, "-R ftree,no_fallback")
        self.assert_routes_agree()
        self.assertNotIn("credit loop", self.weft("check"))

    def test_fat_tree_under_minhop_with_two_lids_a_port(self):
        self.manage(FAT_TREE, "-R minhop --lmc 1")
        self.assert_routes_agree()

    def test_ring_under_minhop_has_a_credit_loop(self):
        self.manage(RING, "-R minhop")
        self.assert_routes_agree()
        self.assertIn("credit loop", self.weft("check"))

    def test_ring_under_updn_has_none(self):
        roots = Path(self.enterContext(tempfile.TemporaryDirectory())) / "roots"
        roots.write_text("0x200000\n")  # ibsim's first switch
        self.manage(RING, f"-R updn,no_fallback --root_guid_file {roots}")
        self.assert_routes_agree()
        self.assertNotIn("credit loop", self.weft("check"))


if __name__ == "__main__":
    unittest.main()
