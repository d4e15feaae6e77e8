"""Usage: test_cli.py BUILD_DIR [unittest's options]

Runs the command as a user does. It is in Python for a strict reader of JSON and UTF-8 that is not ours.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
KERNEL = 'extern "C" __global__ void answer(int *x) { *x = 42; }\n'
# A quote, a backslash, controls, a true letter, then a lone, a cut, an overlong and a surrogate sequence.
ODD = os.fsdecode(b'a"b\\c\n\x01 \xc3\xa9 \xff \xe2\x82 \xc0\xaf \xed\xa0\x80')
ODD_IN_JSON = 'a"b\\c\n\x01 é ? ?? ?? ???'.replace("?", "\ufffd")
needs_plugin = unittest.skipUnless((BUILD / "lib/cuseam/cuseam-cuda.so").exists(), "the plugin is not built")


class Command(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name).resolve()
        self.folder = self.root / "work"
        self.folder.mkdir()
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("CUSEAM_")}
        self.env["CUSEAM_CACHE_DIR"] = str(self.root / "cache")
        self.env["CUSEAM_DRIVER"] = str(self.root / "no-driver.so")

    def use_fake(self, settings="", library="cuda-13.0/libcuda.so.1"):
        self.env["CUSEAM_DRIVER"] = str(BUILD / "lib/fake" / library)
        self.env["CUSEAM_FAKE"] = settings

    def run_cuseam(self, *arguments, code=0, stdout=subprocess.PIPE, **options):
        done = subprocess.run(
            [BUILD / "bin/cuseam", *arguments],
            cwd=self.folder,
            env=self.env,
            stdout=stdout,
            stderr=subprocess.PIPE,
            timeout=120,
            **options,
        )
        done.out = (done.stdout or b"").decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, code, done.out + done.err)
        self.assertNotIn("Sanitizer", done.err)  # its exit code is 1 too
        return done

    def run_json(self, *arguments, code=0, **options):
        document = json.loads(self.run_cuseam(*arguments, "--json", code=code, **options).stdout.decode())
        self.assertEqual(document["status"] == "CUSEAM_OK", code == 0)
        self.assertEqual(document["error"] == "", code == 0)
        return document


class Usage(Command):
    def test_help_covers_each_command(self):
        overview = self.run_cuseam("--help").out
        for name in ("info", "compile", "selftest", "cache"):
            self.assertIn(f"cuseam {name} ", overview)
            self.assertIn(f"Usage: cuseam {name} ", self.run_cuseam(name, "--help").out)

    def test_version_is_the_librarys(self):
        self.assertEqual(self.run_cuseam("--version").out, f"cuseam {self.run_json('info')['version']}\n")

    def test_wrong_usage_exits_with_2_and_names_the_mistake(self):
        for arguments, text in (
            ([], "no command"),
            (["inf"], 'unknown command "inf"'),
            (["info", "--ptx"], 'unknown option "--ptx"'),
            (["info", "--json=1"], "takes no value"),
            (["info", "more"], 'unexpected argument "more"'),
            (["compile"], "needs a FILE"),
            (["compile", "a.cu", "b.cu"], '"b.cu"'),
            (["compile", "a.cu", "--arch"], "--arch needs a value"),
            (["compile", "a.cu", "--arch="], "--arch needs a value"),
            (["compile", "a.cu", "-o", "--ptx"], "-o needs a value"),
            (["compile", "a.cu", "-oa", "-ob"], "twice"),
            (["compile", "a.cu", "-o", "-", "--json"], "standard output"),
            (["selftest", "--device"], "needs a value"),
            (["cache"], "clear"),
            (["cache", "purge"], '"purge"'),
        ):
            with self.subTest(arguments):
                self.assertIn(text, self.run_cuseam(*arguments, code=2).err)

    def test_wrong_usage_is_json_too_whatever_the_bytes(self):
        self.assertIn(ODD_IN_JSON, self.run_json("info", ODD, code=2)["error"])

    def test_a_failed_write_is_reported(self):
        with open("/dev/full", "wb") as full:
            self.assertIn("No space left", self.run_cuseam("info", code=1, stdout=full).err)
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as closed:
            for arguments in (["--help"], ["selftest", "--device=host"]):
                self.assertIn("Broken pipe", self.run_cuseam(*arguments, code=1, stdout=closed).err)


class Info(Command):
    def test_with_no_plugin_says_where_it_looked(self):
        self.env["CUSEAM_PLUGIN_PATH"] = str(self.folder)
        self.assertRegex(self.run_cuseam("info").out, f"No GPU can be used.*\n.*{self.folder}")
        info = self.run_json("info")
        self.assertEqual((info["gpu"], info["plugins"], info["compilers"]), ("", [], []))
        self.assertEqual([device["selector"] for device in info["devices"]], ["host"])
        self.assertEqual(info["devices"][0]["capabilities"]["kernels"], "absent")

    def test_lists_a_rejected_plugin_with_its_reason(self):
        folder = self.folder / ODD
        folder.mkdir()
        (folder / "cuseam-broken.so").write_text("not a library")
        self.env["CUSEAM_PLUGIN_PATH"] = str(folder)
        (plugin,) = self.run_json("info")["plugins"]
        self.assertEqual(plugin["path"], f"{self.folder}/{ODD_IN_JSON}/cuseam-broken.so")
        self.assertTrue(plugin["reason"] and not plugin["usable"])
        self.assertIn("not usable: ", self.run_cuseam("info").out)

    @needs_plugin
    def test_names_each_cause_of_a_missing_gpu(self):
        for settings, library, status in (
            ("", "absent.so", "NO_DRIVER"),
            ("", "cuda-stub/libcuda.so", "DRIVER_STUB"),
            ("", "cuda-11.8/libcuda.so.1", "DRIVER_TOO_OLD"),
            ("init=803", "cuda-13.0/libcuda.so.1", "DRIVER_MISMATCH"),
            ("gpus=0", "cuda-13.0/libcuda.so.1", "NO_DEVICE"),
        ):
            with self.subTest(status):
                self.use_fake(settings, library)
                info = self.run_json("info")
                (plugin,) = (plugin for plugin in info["plugins"] if plugin["name"] == "cuda")
                self.assertEqual((plugin["usable"], plugin["status"]), (False, f"CUSEAM_ERROR_{status}"))
                self.assertIn(plugin["reason"], info["no_gpu_reason"])
                self.assertEqual(self.run_cuseam("info").out.count(plugin["reason"]), 1)

    @needs_plugin
    def test_lists_gpus_with_uuids_that_select_them(self):
        self.use_fake("gpus=2")
        info = self.run_json("info")
        self.assertEqual((info["gpu"], info["no_gpu_reason"]), ("cuda:0", ""))
        self.assertEqual([device["selector"] for device in info["devices"]], ["cuda:0", "cuda:1", "host"])
        self.assertEqual(info["devices"][1]["capabilities"]["kernels"], "native")
        self.assertRegex(self.run_cuseam("selftest", "--device", info["devices"][1]["uuid"]).out, "^cuda:1: ")
        self.assertIn("A GPU is ready: cuda:0", self.run_cuseam("info").out)

    @needs_plugin
    def test_says_why_there_is_no_compiler(self):
        self.env["CUSEAM_NVRTC"] = str(self.root / "no-nvrtc.so")
        self.assertIn("no-nvrtc.so", self.run_json("info")["no_compiler_reason"])
        self.assertRegex(self.run_cuseam("info").out, "none can be used: .*CUSEAM_NVRTC")

    def test_the_manual_names_every_key(self):
        def keys(value):
            if isinstance(value, list):
                return {key for item in value for key in keys(item)}
            if not isinstance(value, dict):
                return set()
            return set(value) | keys([item for key, item in value.items() if key != "capabilities"])

        manual = (Path(__file__).parents[3] / "docs/command.md").read_text()
        printed = keys([self.run_json("info"), self.run_json("compile", "absent.cu", code=1)])
        self.assertEqual({key for key in printed if f"`{key}`" not in manual}, set())


class Selftest(Command):
    def test_the_host_passes_and_skips_kernels_by_name(self):
        report = self.run_cuseam("selftest").out
        self.assertIn("No GPU can be used", report)
        for line in ("passed   memory", "passed   timelines", "skipped  kernels: absent", " 0 failed"):
            self.assertIn(line, report)
        for feature in self.run_json("info")["devices"][-1]["capabilities"]:
            self.assertRegex(report, rf"(passed |skipped)  {feature}\b")

    def test_a_gpu_that_is_missing_fails(self):
        self.assertEqual(self.run_cuseam("selftest", "--device", "cuda", code=1).out, "")
        self.assertIn("nonsense", self.run_cuseam("selftest", "--device", "nonsense:x", code=1).err)

    @needs_plugin
    def test_old_and_new_drivers_pass_with_no_compiler(self):
        self.env["CUSEAM_NVRTC"] = str(self.root / "no-nvrtc.so")
        for version in ("12.0", "13.0"):
            self.use_fake("defer", f"cuda-{version}/libcuda.so.1")
            done = self.run_cuseam("selftest", "--device=cuda")
            self.assertIn("passed   kernels", done.out)
            self.assertIn("skipped  compiler", done.out)
            self.assertEqual(done.err, "")

    @needs_plugin
    def test_a_feature_that_does_not_work_fails_and_the_rest_still_runs(self):
        self.use_fake("refuse_handles")
        report = self.run_cuseam("selftest", code=1).out
        self.assertIn("FAILED   exportable_memory: ", report)
        self.assertIn("passed   kernels", report)


@needs_plugin
class Compile(Command):
    missing = None

    def setUp(self):
        super().setUp()
        if Compile.missing is None:
            Compile.missing = self.run_json("info")["no_compiler_reason"]
        if Compile.missing:
            self.skipTest(Compile.missing)
        self.source = self.folder / "k.cu"
        self.source.write_text(KERNEL)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_misses_then_hits_until_the_cache_is_cleared(self):
        first = self.run_json("compile", "k.cu", "--arch", "sm_80")
        cubin = (self.folder / "k.cubin").read_bytes()
        self.assertEqual((first["cache"], first["format"], first["arch"]), ("miss", "cubin", "sm_80"))
        self.assertEqual((cubin[:4], len(cubin)), (b"\x7fELF", first["size"]))
        self.assertEqual(self.run_json("compile", "--arch=sm_80", "k.cu")["cache"], "hit")
        self.assertEqual(self.run_cuseam("compile", "k.cu", "--arch=sm_80", "-o", "-").stdout, cubin)
        self.assertEqual(self.run_json("cache", "info")["entries"], 1)
        self.assertIn("0 entries", self.run_cuseam("cache", "clear").out)
        self.assertEqual(self.run_json("compile", "k.cu", "--arch", "sm_80")["cache"], "miss")

    def test_compiles_with_a_cache_that_cannot_be_used(self):
        self.env["CUSEAM_CACHE_DIR"] = str(self.source / "below-a-file")
        self.assertEqual(self.run_json("compile", "k.cu")["cache"], "off")
        self.assertIn("not used: ", self.run_cuseam("cache", "info").out)

    def test_the_default_target_is_the_first_gpu_or_is_named(self):
        done = self.run_cuseam("compile", "k.cu")
        self.assertRegex(done.err, "no GPU.*sm_75")
        self.assertIn("k.cubin: cubin for sm_75", done.out)
        self.use_fake("cc=86")
        self.assertEqual(self.run_json("compile", "k.cu")["arch"], "sm_86")

    def test_takes_options_joined_or_apart(self):
        for name, value in (("one", 1000), ("two too", 200)):
            (self.root / name).mkdir()
            (self.root / name / f"{name[:3]}.h").write_text(f"#define {name[:3].upper()} {value}\n")
        text = "#include <one.h>\n#include <two.h>\n" + KERNEL.replace("42", "ONE + TWO + A + B")
        (self.folder / "-k.cu").write_text(text)
        self.run_cuseam(
            "compile", "-I../one", "-I", "../two too", "-DA=30", "-D", "B=4", "--ptx", "--", "-k.cu"
        )
        ptx = (self.folder / "-k.ptx").read_text()
        self.assertIn("1234", ptx)
        self.assertNotIn("\0", ptx)

    def test_shows_warnings_and_the_whole_log_of_a_failure(self):
        self.source.write_text("__global__ void k() { int idle; }\n")
        self.assertIn("idle", self.run_cuseam("compile", "k.cu", "-o", "/dev/null").err)
        self.source.write_text("".join(f"__device__ int a{i} = {'z' * 150}_{i};\n" for i in range(60)))
        self.assertIn("k.cu(60)", self.run_cuseam("compile", "k.cu", code=1).err)
        failure = self.run_json("compile", "k.cu", code=1)
        self.assertEqual((failure["status"], failure["cache"]), ("CUSEAM_ERROR_COMPILE", "miss"))
        self.assertIn("z_59", failure["log"])
        self.assertEqual(self.files(), ["k.cu"])

    def test_json_holds_any_path(self):
        self.assertEqual(self.run_json("compile", "k.cu", "-o", ODD)["output"], ODD_IN_JSON)
        self.assertIn(ODD_IN_JSON, self.run_json("compile", ODD + ".cu", code=1)["error"])

    def test_refuses_an_unknown_architecture(self):
        for arch in ("sm_9999", "banana"):
            self.assertIn(arch, self.run_json("compile", "k.cu", "--arch", arch, code=1)["error"])

    def test_never_overwrites_the_source(self):
        (self.folder / "soft").symlink_to("k.cu")
        os.link(self.source, self.folder / "k.ptx")
        for arguments in (["k.cu", "-o", "./k.cu"], ["k.cu", "-o", "soft"], ["k.ptx", "--ptx"]):
            self.assertIn("source itself", self.run_cuseam("compile", *arguments, code=1).err)
        self.assertEqual(self.source.read_text(), KERNEL)

    def test_a_failed_write_keeps_the_old_output_and_leaves_nothing_else(self):
        def tiny_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.env["GCOV_PREFIX"] = os.devnull  # the limit would cut a coverage build's counters short
        self.run_cuseam("compile", "k.cu")
        (self.folder / "k.cubin").write_text("old")
        self.assertIn("k.cubin", self.run_json("compile", "k.cu", code=1, preexec_fn=tiny_disk)["error"])
        for output in ("/dev/full", "absent/k.cubin", "."):
            self.assertIn("cannot write", self.run_cuseam("compile", "k.cu", "-o", output, code=1).err)
        self.assertEqual(((self.folder / "k.cubin").read_text(), self.files()), ("old", ["k.cu", "k.cubin"]))


if __name__ == "__main__":
    unittest.main()
