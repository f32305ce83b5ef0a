"""A Spark master, its workers and an S3 server: real ones, which listen on loopback alone."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pyspark
from pyarrow import fs

HOST, REGION, KEY, SECRET = "127.0.0.1", "us-east-1", "made-up-key", "made-up-secret"
PATIENCE = 900  # seconds; only a failure takes so long
_SPARK_SETTINGS = f"""
spark.ui.enabled false
spark.ui.showConsoleProgress false
spark.master.rest.enabled false
spark.driver.host {HOST}
spark.executor.memory 512m
spark.network.timeout {PATIENCE}s
spark.worker.timeout {PATIENCE}
spark.python.authenticate.socketTimeout {PATIENCE}s
spark.python.daemon.module tests.export.stalling_daemon
spark.sql.shuffle.partitions 2
spark.shuffle.io.retryWait 1s
# Both workers are there from the start, and neither waits for a task whose input it has.
spark.cores.max 2
spark.scheduler.minRegisteredResourcesRatio 1
spark.scheduler.maxRegisteredResourcesWaitingTime {PATIENCE}s
spark.locality.wait 0
"""


def free_ports(count):
    """Below those that the system hands to outgoing connections, which could take one meanwhile."""
    ports = []
    for port in range(20_000 + os.getpid() % 500 * 20, 32_000):
        with suppress(OSError), socket.create_server((HOST, port)):
            ports.append(port)
        if len(ports) == count:
            break
    return ports


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._processes = folder, {}
        self._s3_port, self._spark_port, *self._other_ports = free_ports(9)
        self.master, self.stalled = f"spark://{HOST}:{self._spark_port}", folder / "stalled"
        (folder / "spark-defaults.conf").write_text(_SPARK_SETTINGS)
        self.environment = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self._s3_port}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": HOST,
            "no_proxy": HOST,
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_DIRS": str(folder),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_HOSTNAME": HOST,
            "SPARK_SCALA_VERSION": "2.13",
            # A killed worker leaves its temporary files.
            "TMPDIR": str(folder),
            # These live for a minute, and compiling their code well would take most of it.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
        }

    def address(self, path):
        return f"s3://team/{path}?endpoint_override={HOST}:{self._s3_port}&scheme=http&region={REGION}"

    def start_servers(self):
        """Call with `environment` in force."""
        self._start_s3()
        listening = ["--host", HOST, "--webui-port", 0]
        self._start_spark("master", "master.Master", "--port", self._spark_port, *listening)
        self.wait_for(
            "Spark's master", lambda: socket.create_connection((HOST, self._spark_port)).close() or True
        )
        for name, environment in ("survivor", {}), ("victim", {"STALLED_FLAG": str(self.stalled)}):
            options = [*listening, "--cores", 1, "--memory", "1g", "--work-dir", self.folder / name]
            self._start_spark(name, "worker.Worker", *options, self.master, **environment)
        self.store = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=f"{HOST}:{self._s3_port}",
            scheme="http",
            allow_bucket_creation=True,
            request_timeout=60,
        )
        self.wait_for("the S3 server", self._takes_a_file)

    def start(self, name, *command, **environment):
        with open(self.folder / f"{name}.log", "wb") as log:
            process = self._processes[name] = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | environment,
                start_new_session=True,
            )
        self.callback(self.kill, name)
        return process

    def kill(self, name):
        """With all that it started, and with no warning."""
        if process := self._processes.pop(name, None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def wait_for(self, what, is_there):
        deadline = time.monotonic() + PATIENCE
        while True:
            with suppress(OSError):
                if is_there():
                    return
            for name, process in self._processes.items():
                assert process.poll() is None, (
                    f"{name} ended while waiting for {what}:\n{self.log(name)[-4000:]}"
                )
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            time.sleep(0.2)

    def _start_spark(self, name, kind, *options, **environment):
        program = Path(self.environment["SPARK_HOME"], "bin", "spark-class")
        self.start(name, program, f"org.apache.spark.deploy.{kind}", *options, **environment)

    def _start_s3(self):
        identity = {
            "name": "team",
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        options = dict(zip([*ports, "s3.port.grpc"], self._other_ports, strict=False)) | {
            "ip": HOST,
            "ip.bind": HOST,
            "dir": self.folder,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 30,
            "volume.minFreeSpace": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port": self._s3_port,
            "s3.port.iceberg": 0,
        }
        self.start("s3", "weed", "server", *(f"-{name}={value}" for name, value in options.items()))

    def _takes_a_file(self):
        socket.create_connection((HOST, self._s3_port)).close()
        self.store.create_dir("team")
        with self.store.open_output_stream("team/ready") as file:
            file.write(b"ready" * 1000)
        return True
