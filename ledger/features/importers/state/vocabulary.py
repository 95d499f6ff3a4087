"""The English and Chinese words that people use in state files. Any other word is asked about."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

SEATS, GOALS, TASKS, CURRENT = KINDS = ("seats", "goals", "tasks", "current-tasks")
META = "meta"
KEY, VALUE, GROUP = "(key)", "(value)", "(group)"
"""These stand for a row's key in a map, a row that is a bare value, and the label of its group."""
_SEAT = "seat seatname seatid agent agentname agentid 席位 席位名 座位 智能体 代理"
_NAME = "name 名称 名字 名"
ORGANISING = ("due", "labels")
"""Where a ledger does not take these fields yet, they stay in `meta`."""
ENDED = ("done", "dropped", "closed")
"""The statuses of a task or goal that is over."""
SUBTASKS = ("subtasks", "children", "子任务")


@lru_cache(4096)
def plain(word: str) -> str:
    """Normalize a word by removing differences of case, width, spaces, punctuation and emoji."""
    folded = unicodedata.normalize("NFKC", word).casefold().strip()
    letters = "".join(filter(str.isalnum, folded))
    return letters or folded.replace("\ufe0f", "")


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, text in words.items() for word in text.split()}


class Keys(NamedTuple):
    sure: tuple[str, ...]
    """Two of these in one row must agree."""
    spare: tuple[str, ...]
    """These count only in rows that have no better key."""

    @property
    def all(self) -> tuple[str, ...]:
        return self.sure + self.spare


def _keys(sure: str, spare: str = "") -> Keys:
    return Keys(_words(sure), _words(spare))


_STATUS = _keys(
    "status state 状态",
    "taskstatus 任务状态 完成状态 完成情况 done completed finished 完成 已完成 是否完成",
)
_GOAL = _keys("goal goalid 目标 所属目标")
_PROVEN = _keys(
    "proven lastproven lastprovenresult provenresult proof lastproof verified lastverified "
    "已证实 已验证 已证明 已确认 已证实结果 已验证结果 最近验证结果 上次验证结果 最后验证结果",
    "lastresult result 最近结果 上次结果 最后结果 结果",
)
_NEXT = _keys("next nextstep nextsteps nextaction 下一步 下步 下一步计划 下一步动作")
_DUE = _keys(
    "due duedate dueat dueon deadline 截止 截止日期 截止时间 到期日 到期时间 期限",
    "enddate targetdate 结束日期 结束时间 预计完成日期 预计完成时间 计划完成日期 计划完成时间",
)
_LABELS = _keys("labels tags 标签", "label tag")
DATED = _words("created updated resolved completed closed changed")
"""How a tracker's other columns of dates begin. They too show the order of day and month."""
PROGRESS = _words("progress 进展 进度")
"""These are the status only where they hold status words."""
DESCRIPTIONS = _words("description desc details 描述 说明 详情 内容")

FIELDS = {
    SEATS: {
        "name": _keys(_SEAT, f"{KEY} {_NAME} id"),
        "machine": _keys(
            "machine machinename host hostname mac computer 机器 主机 电脑 所在机器 主机名",
            f"node device location 节点 设备 位置 {KEY}",
        ),
        "retired": _keys("retired 退役 已退役"),
    },
    GOALS: {
        "name": _keys(f"{KEY} id goalid key slug 编号 目标编号 代号", f"{_NAME} goal 目标"),
        "title": _keys("title 标题", f"goal objective 目标 {_NAME} summary text"),
        "status": _STATUS,
        "criteria": _keys(
            "criteria successcriteria acceptancecriteria acceptance donewhen definitionofdone "
            "验收标准 完成标准 成功标准 验收条件 验收 标准"
        ),
        "outcome": _keys("outcome 结局", "result 结果"),
        "due": _DUE,
        "labels": _LABELS,
    },
    TASKS: {
        "name": _keys(
            f"{KEY} id taskid key slug 编号 任务编号 任务id 代号", f"{_NAME} task 任务 序号"
        ),
        "title": _keys(
            "title 标题",
            f"task 任务 任务名 任务名称 {_NAME} summary step text 步骤 taskname tasktitle "
            "任务标题 任务描述 任务内容 工作内容 事项 待办事项 item subject",
        ),
        "status": _STATUS,
        "owner": _keys(
            "owner assignee assignedto 负责人 执行人 执行者 认领人 责任人",
            f"{_SEAT} 任务负责人 任务执行人",
        ),
        "goal": _GOAL,
        "after": _keys(
            "after dependson depends dependencies deps blockedby requires prerequisites "
            "依赖 前置 前置任务 依赖任务 依赖于"
        ),
        "parent": _keys(
            "parent parentid parenttask parenttaskid parentissue parentkey 父任务 上级任务"
        ),
        "priority": _keys("priority prio 优先级 优先度"),
        "notes": _keys("notes note 备注", " ".join(DESCRIPTIONS)),
        "proven": _PROVEN,
        "next": _NEXT,
        "due": _DUE,
        "labels": _LABELS,
    },
    CURRENT: {
        "name": _keys(_SEAT, f"{KEY} owner 负责人 {_NAME}"),
        "task": _keys("taskid 任务编号 任务id", "task currenttask 任务 当前任务 id 编号"),
        "title": _keys("title 标题", "task currenttask 任务 当前任务 任务名称"),
        "status": _STATUS,
        "goal": _GOAL,
        "proven": _PROVEN,
        "next": _NEXT,
    },
}
FILE_NAMES = {
    CURRENT: _words("currenttask 当前任务"),
    TASKS: _words("task plan 任务 计划"),
    GOALS: _words("goal 目标"),
    SEATS: _words("current seat 当前 席位 现状"),
}
"""Tried in this order, as parts of the name."""
LIST_NAMES = (*FILE_NAMES[TASKS], *_words("todo checklist backlog 待办 清单"))
"""Parts of the name of a spreadsheet or checklist of tasks."""
CONTAINERS = {
    SEATS: _words("seats agents current placements 席位 座位 智能体 当前"),
    GOALS: _words("goals goal 目标 目标列表"),
    TASKS: _words("tasks taskplan plan steps subtasks 任务 任务列表 任务计划 计划 步骤 子任务"),
    CURRENT: _words("seats agents currenttasks currenttask current 席位 智能体 当前任务"),
}
WRAPPERS = _words("items data rows list entries 列表 数据")
GROUPS = {
    SEATS: _meanings(machine="machines hosts macs 机器 主机"),
    TASKS: _meanings(goal="goals 目标", meta="phases stages milestones 阶段 里程碑"),
}
PHASES = _words("phase stage milestone 阶段 里程碑")
"""Keys that name a group of tasks."""
BOOKKEEPING = _words(
    "version schema schemaversion updated updatedat updatedby lastupdated lastmodified modified "
    "generated timestamp date comment note notes description "
    "版本 更新时间 更新人 更新于 备注 说明 日期"
)

TASK_STATUSES = _meanings(
    todo="todo open pending new planned ready notstarted backlog queued opened reopened "
    "selectedfordevelopment "
    "待办 未开始 待处理 待开始 计划中 待做 未完成 待认领",
    in_progress="inprogress doing active started running wip working claimed ongoing "
    "进行中 处理中 执行中 在做 已认领 正在进行 已开始",
    blocked="blocked stuck onhold paused 阻塞 受阻 已阻塞 被阻塞 阻塞中 卡住 暂停 已暂停 挂起 "
    "已停滞 deferred draft triage icebox",
    review="review inreview needsreview reviewing 待审 待审核 审核中 评审中 待评审 待验收",
    done="done closed complete completed finished resolved ✅ ✔ ✓ 已完成 完成 已关闭 已解决 已结束",
    dropped="dropped cancelled canceled abandoned wontfix wontdo duplicate removed "
    "已取消 取消 放弃 已放弃 作废 废弃",
)
GOAL_STATUSES = {
    word: "closed" if status in ("done", "dropped") else "open"
    for word, status in TASK_STATUSES.items()
} | _meanings(closed="achieved met reached 已达成 达成 已实现")
CHINESE = {
    "todo": "待办",
    "in_progress": "进行中",
    "blocked": "阻塞",
    "review": "待审核",
    "done": "已完成",
    "dropped": "已取消",
    "open": "进行中",
    "closed": "已完成",
}
_URGENCIES = _meanings(
    p0="critical urgent highest blocker 紧急 最高",
    p1="high major 高",
    p2="medium normal 中 普通 一般",
    p3="low minor 低",
    p4="lowest trivial 最低",
)
PRIORITIES = {word: int(level[1]) for word, level in _URGENCIES.items()}
YES = _words("true yes y 1 是 retired 退役 已退役")
NO = _words("false no n 0 否")
RETIRED = _words("retired 退役 已退役")
NOBODY = (
    "",
    *_words("none null nobody unassigned nopriority tbd na - -- — 无 没有 未分配 待定 暂无"),
)
MACHINE_HINTS = _words("mac mbp mini studio imac host node server")
