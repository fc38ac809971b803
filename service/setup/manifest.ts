import type { Permissions } from "../../engine/github/repo.ts";
import { PROJECT_REPO } from "../../runtime/base/project.ts";

const HOME_PAGE = `https://github.com/${PROJECT_REPO}`;

/** The most that any run can have. Each run's token gets only its own part of this. */
export const APP_PERMISSIONS: Permissions = {
  actions: "write",
  checks: "write",
  contents: "write",
  deployments: "read",
  issues: "write",
  merge_queues: "read",
  metadata: "read",
  pull_requests: "write",
  statuses: "read",
  // GitHub does not let a token without it merge a PR that changes a workflow file.
  workflows: "write",
};

/** The events that triggers, templates and reloading need. GitHub sends an App its installation events unasked. */
export const APP_EVENTS = [
  "check_run",
  "check_suite",
  "deployment_status",
  "issue_comment",
  "issues",
  "merge_group",
  "pull_request",
  "pull_request_review",
  "pull_request_review_comment",
  "pull_request_review_thread",
  "push",
  "release",
  "repository",
  "status",
  "workflow_run",
];

/** The App that the service needs. With no public address, it has no webhook. */
export const manifestOf = (name: string, redirectUrl: string, publicUrl: URL | undefined): object => ({
  name,
  url: HOME_PAGE,
  redirect_url: redirectUrl,
  public: false,
  default_permissions: APP_PERMISSIONS,
  ...(publicUrl && {
    hook_attributes: { url: `${publicUrl.href.replace(/\/+$/, "")}/api/github/webhooks` },
    default_events: APP_EVENTS,
  }),
});
