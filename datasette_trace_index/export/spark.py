"""The tasks of `shares.py` on Apache Spark, which schedules them and tries again when a worker is lost."""

import os
import sys
from contextlib import nullcontext
from operator import or_

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext, StorageLevel
from pyspark.errors import PySparkRuntimeError

from ..errors import TraceIndexError
from ..index.settle.ties import least_connected
from .shares import Group, Shares, Written, refuse_problems


def run_on_spark(shares: Shares, spark: str | SparkContext) -> list[Written]:
    """`spark` is a master, or a context that is running."""
    try:
        with _started(spark) if isinstance(spark, str) else nullcontext(spark) as context:
            return _run(context, shares)
    except Py4JJavaError as error:
        # A task's own error ends the Python traceback, before Java's begins.
        cause = str(error.java_exception.getMessage()).partition("\n\tat ")[0].strip().splitlines()[-1]
        raise TraceIndexError(f"Spark failed, and nothing was exported: {cause}") from error


def _started(master: str) -> SparkContext:
    settings = SparkConf().setAppName("trace-index export").setMaster(master)
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        # On one machine, Spark needs no port that another can reach.
        settings.setAll([("spark.driver.host", "127.0.0.1"), ("spark.ui.enabled", "false")])
    try:
        return SparkContext(conf=settings)
    except PySparkRuntimeError as error:
        raise TraceIndexError(f"Spark did not start. It needs Java 17 or later. {error}") from error


def _run(spark: SparkContext, shares: Shares) -> list[Written]:
    count = len(shares.archives)
    surveys = spark.parallelize(range(count), count).map(shares.survey).persist(StorageLevel.DISK_ONLY)
    refuse_problems(surveys.map(lambda survey: survey.problem).filter(bool).collect())
    workplaces = surveys.flatMap(lambda survey: survey.workplaces).reduceByKey(max).collect()
    shares.prepare(workplaces, surveys.flatMap(lambda survey: survey.findings).collect())
    holders = surveys.flatMap(lambda survey: survey.ties).mapValues(lambda group: {group}).reduceByKey(or_)
    # Only ties between archives come back here.
    tied = holders.values().filter(lambda groups: len(groups) > 1).map(lambda groups: tuple(sorted(groups)))
    leaders = least_connected(tied.distinct().collect())

    def with_its_task(named: tuple[Group, list[str]]) -> tuple[int, tuple[int, list[str]]]:
        group, names = named
        return leaders.get(group, group)[0], (group[0], names)

    groups = surveys.flatMap(lambda survey: survey.names.items()).map(with_its_task)
    written: list[Written] = groups.groupByKey(count, partitionFunc=int).values().map(shares.write).collect()
    surveys.unpersist()
    return written
