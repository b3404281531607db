# The admin API's share of the OpenAPI document.
paths:
  /admin/overview:
    get:
      operationId: adminOverview
      tags: [Admin]
      summary: Count what happened in a period
      security: [{AdminToken: []}]
      parameters:
        - {name: period, in: query, schema: {type: string, enum: [1h, 24h, 7d, 30d], default: 24h}}
      responses:
        "200":
          description: The figures. Those of a period with 10,000 requests or more may be a minute old.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminActivity"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/events:
    get:
      operationId: adminEvents
      tags: [Admin]
      summary: Search the audit log
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminUser"}
        - {$ref: "#/components/parameters/AdminClient"}
        - {$ref: "#/components/parameters/AdminTool"}
        - {$ref: "#/components/parameters/AdminCorrelation"}
        - {$ref: "#/components/parameters/AdminStatus"}
        - {$ref: "#/components/parameters/AdminSince"}
        - {$ref: "#/components/parameters/AdminUntil"}
        - {$ref: "#/components/parameters/AdminBefore"}
        - {name: type, in: query, description: "A type, or the part before its dot.", schema: {type: string}}
      responses:
        "200":
          description: Up to 50 events, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminEventPage"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/approvals:
    get:
      operationId: adminApprovals
      tags: [Admin]
      summary: Search approvals
      description: With status, it finds those in that state now, and times are of entering it. Otherwise times are of asking.
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminUser"}
        - {$ref: "#/components/parameters/AdminClient"}
        - {$ref: "#/components/parameters/AdminTool"}
        - {$ref: "#/components/parameters/AdminCorrelation"}
        - {$ref: "#/components/parameters/AdminStatus"}
        - {$ref: "#/components/parameters/AdminSince"}
        - {$ref: "#/components/parameters/AdminUntil"}
        - {$ref: "#/components/parameters/AdminBefore"}
      responses:
        "200":
          description: Up to 50 approvals, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminApprovalPage"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/approvals/{id}:
    get:
      operationId: adminApproval
      tags: [Admin]
      summary: Read an approval with its card and timeline
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "200":
          description: The approval.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminApproval"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/approvals/{id}/receipt:
    get:
      operationId: adminReceipt
      tags: [Admin]
      summary: Get the receipt of an approval that has left pending
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "200":
          description: The receipt.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminReceipt"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "409": {$ref: "#/components/responses/AdminConflict"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/approvals/{id}/cancel:
    post:
      operationId: adminCancel
      tags: [Admin]
      summary: Cancel an open approval
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/AdminCancellation"}}}
      responses:
        "200":
          description: The cancelled approval.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminSummary"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "409": {$ref: "#/components/responses/AdminConflict"}
        "413": {$ref: "#/components/responses/AdminTooLarge"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/channels:
    get:
      operationId: adminChannels
      tags: [Admin]
      summary: Describe every channel and the routing
      security: [{AdminToken: []}]
      responses:
        "200":
          description: The channels, with no secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminDelivery"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/channels/{name}/test:
    post:
      operationId: adminTestChannel
      tags: [Admin]
      summary: Send a user a real test message
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminChannel"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AdminTest"}}}
      responses:
        "200":
          description: A result for each of the addresses, also if it failed.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminTestResults"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "413": {$ref: "#/components/responses/AdminTooLarge"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/channels/{name}/pause:
    post:
      operationId: adminPauseChannel
      tags: [Admin]
      summary: Pause a channel on every node
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminChannel"}
      responses:
        "204": {description: Done. Repeating it changes nothing more.}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/channels/{name}/resume:
    post:
      operationId: adminResumeChannel
      tags: [Admin]
      summary: Resume a channel
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminChannel"}
      responses:
        "204": {description: Done. Repeating it changes nothing more.}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users:
    get:
      operationId: adminUsers
      tags: [Admin]
      summary: List or search users
      security: [{AdminToken: []}]
      parameters:
        - {name: q, in: query, description: "A login hint, or part of an id, name, address or number.", schema: {type: string}}
        - {name: after, in: query, description: The next of the page before., schema: {type: string}}
      responses:
        "200":
          description: Up to 50 users, in the order of their ids.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminUserPage"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users/{id}:
    get:
      operationId: adminUser
      tags: [Admin]
      summary: Read a user with their devices
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminUser"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users/{id}/invite:
    post:
      operationId: adminInvite
      tags: [Admin]
      summary: Make the link with which a user enrols a device
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "200":
          description: The invitation, which replaces the last. The user is told on their channels.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminInvitation"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users/{id}/disable:
    post:
      operationId: adminDisable
      tags: [Admin]
      summary: Disable a user and cancel what they have open
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "204": {description: Done. Repeating it changes nothing more.}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users/{id}/enable:
    post:
      operationId: adminEnable
      tags: [Admin]
      summary: Undo disabling a user
      description: The answer is 409 if their source disables them too.
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
      responses:
        "204": {description: Done. Repeating it changes nothing more.}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "409": {$ref: "#/components/responses/AdminConflict"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/users/{id}/devices/{device}:
    delete:
      operationId: adminRemoveDevice
      tags: [Admin]
      summary: Remove a device and end its sessions
      security: [{AdminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/AdminID"}
        - {name: device, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: Removed.}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "403": {$ref: "#/components/responses/AdminForbidden"}
        "404": {$ref: "#/components/responses/AdminNotFound"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/policy:
    get:
      operationId: adminPolicy
      tags: [Admin]
      summary: List the tools and the clients
      security: [{AdminToken: []}]
      responses:
        "200":
          description: The tier table and the clients, with no secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminRules"}}}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "503": {$ref: "#/components/responses/AdminOutage"}
  /admin/policy/try:
    post:
      operationId: adminTry
      tags: [Admin]
      summary: Preview the decision and the card for a call
      security: [{AdminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AdminTrial"}}}
      responses:
        "200":
          description: The preview. Nothing is stored and nobody is prompted.
          content: {application/json: {schema: {$ref: "#/components/schemas/AdminPreview"}}}
        "400": {$ref: "#/components/responses/AdminInvalid"}
        "401": {$ref: "#/components/responses/AdminUnauthorized"}
        "413": {$ref: "#/components/responses/AdminTooLarge"}
        "503": {$ref: "#/components/responses/AdminOutage"}
components:
  securitySchemes:
    AdminToken: {type: http, scheme: bearer, description: "One of admin_tokens in the config. With none there, these routes do not exist."}
  parameters:
    AdminID: {name: id, in: path, required: true, schema: {type: string}}
    AdminChannel: {name: name, in: path, required: true, description: The channel's key in the config., schema: {type: string}}
    AdminUser: {name: user, in: query, description: "An id, e-mail address or phone number.", schema: {type: string}}
    AdminClient: {name: client, in: query, schema: {type: string}}
    AdminTool: {name: tool, in: query, schema: {type: string}}
    AdminCorrelation: {name: correlation_id, in: query, schema: {type: string}}
    AdminStatus: {name: status, in: query, schema: {$ref: "#/components/schemas/AdminState"}}
    AdminSince: {name: since, in: query, description: "An RFC 3339 time or a date in UTC, included.", schema: {type: string}}
    AdminUntil: {name: until, in: query, description: "An RFC 3339 time, excluded, or a date in UTC, included.", schema: {type: string}}
    AdminBefore: {name: before, in: query, description: "The next of the page before. A page can be short, or empty, and not be the last.", schema: {type: integer, format: int64}}
  responses:
    AdminInvalid:
      description: The request is malformed.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminUnauthorized:
      description: The token is missing or unknown.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminForbidden:
      description: The token is an auditor's, or the user is disabled.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminNotFound:
      description: There is no such thing.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminConflict:
      description: The present state does not allow it.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminTooLarge:
      description: The body is over 1 MiB.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
    AdminOutage:
      description: An outage. Try again.
      content: {application/json: {schema: {$ref: "#/components/schemas/AdminProblem"}}}
  schemas:
    AdminState:
      type: string
      enum: [pending, approved, issued, redeemed, denied, unverified, abandoned, expired, undeliverable, lapsed, superseded, cancelled]
    AdminProblem:
      type: object
      required: [error, error_description]
      properties:
        error: {type: string}
        error_description: {type: string}
    AdminEvent:
      description: An entry of the audit log, in words that may change.
      type: object
      required: [index, time, type, text]
      properties:
        index: {type: integer, format: int64}
        time: {type: string, format: date-time}
        type: {type: string}
        text: {type: string}
        approval_id: {type: string}
        user: {type: string}
        client: {type: string}
        tool: {type: string}
        actor: {type: string}
    AdminEventPage:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/AdminEvent"}}
        next: {type: integer, format: int64}
    AdminSummary:
      type: object
      required: [approval_id, status, user, client, tier, correlation_id, created, expires, open]
      properties:
        approval_id: {type: string}
        status: {$ref: "#/components/schemas/AdminState"}
        user: {type: string}
        client: {type: string}
        tool: {type: string}
        tier: {type: string, enum: [none, voice, tap, verify]}
        title: {type: string}
        correlation_id: {type: string}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        open: {type: boolean, description: "It can still be cancelled."}
    AdminApprovalPage:
      type: object
      required: [approvals]
      properties:
        approvals: {type: array, items: {$ref: "#/components/schemas/AdminSummary"}}
        next: {type: integer, format: int64}
    AdminApproval:
      allOf:
        - {$ref: "#/components/schemas/AdminSummary"}
        - type: object
          required: [reported, timeline]
          properties:
            args: {type: object}
            args_hash: {type: string}
            card: {$ref: "#/components/schemas/AdminCard"}
            policy: {$ref: "#/components/schemas/AdminRuling"}
            claimed: {type: object, description: "The client's request_context, which the server could not check."}
            reported: {type: boolean, description: "The person said that they did not ask for this."}
            timeline: {type: array, items: {$ref: "#/components/schemas/AdminEvent"}}
    AdminRuling:
      type: object
      required: [rule, reason]
      properties:
        rule: {type: string}
        reason: {type: string}
    AdminCard:
      type: object
      required: [client, title, locale, salt]
      properties:
        client: {type: string}
        title: {type: string}
        locale: {type: string}
        salt: {type: string, description: "Always empty here, so that the card's digest cannot be worked out."}
        tool: {type: string}
        binding_message: {type: string}
        fields: {type: array, items: {$ref: "#/components/schemas/AdminField"}}
        facts: {type: array, items: {$ref: "#/components/schemas/AdminField"}}
        scopes: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
    AdminField:
      type: object
      required: [label]
      properties:
        label: {type: string}
        value: {type: string}
        full: {type: string}
        items: {type: array, items: {$ref: "#/components/schemas/AdminField"}}
    AdminReceipt:
      description: The same as a client gets.
      type: object
      required: [argseal_receipt, issuer, approval_id, status, events, checkpoint, signature]
      properties:
        argseal_receipt: {type: integer, format: int64}
        issuer: {type: string}
        approval_id: {type: string}
        status: {$ref: "#/components/schemas/AdminState"}
        call: {type: object}
        card: {type: object}
        events: {type: array, items: {type: object}}
        omitted_events: {type: integer, format: int64}
        checkpoint: {type: string}
        signature: {type: string}
    AdminCancellation:
      type: object
      properties:
        reason: {type: string, description: "Up to 200 bytes. It goes into the receipt."}
    AdminActivity:
      type: object
      required: [since, counted, stats, reports]
      properties:
        since: {type: string, format: date-time}
        counted: {type: string, format: date-time}
        stats: {$ref: "#/components/schemas/AdminStats"}
        reports: {type: array, items: {$ref: "#/components/schemas/AdminEvent"}, description: "The newest 50 times that someone said that they did not ask."}
    AdminStats:
      type: object
      required: [total, by_tool_and_client, by_tool, by_client, by_channel, erased_events]
      properties:
        total: {$ref: "#/components/schemas/AdminTally"}
        by_tool_and_client: {type: array, items: {$ref: "#/components/schemas/AdminRow"}}
        by_tool: {type: array, items: {$ref: "#/components/schemas/AdminRow"}}
        by_client: {type: array, items: {$ref: "#/components/schemas/AdminRow"}}
        by_channel: {type: array, items: {$ref: "#/components/schemas/AdminChannelTally"}}
        periods: {type: array, items: {$ref: "#/components/schemas/AdminPeriod"}}
        erased_events: {type: integer, format: int64}
    AdminTally:
      type: object
      required: [requests, allowed, refused, ended, rates, decide_median_ms, decide_p90_ms, redeemed, mismatches, refused_redemptions]
      properties:
        requests: {type: integer, format: int64}
        allowed: {type: integer, format: int64}
        refused: {type: integer, format: int64}
        ended: {type: object, additionalProperties: {type: integer, format: int64}}
        rates: {type: object, additionalProperties: {type: number}}
        decide_median_ms: {type: integer, format: int64}
        decide_p90_ms: {type: integer, format: int64}
        redeemed: {type: integer, format: int64}
        mismatches: {type: integer, format: int64}
        refused_redemptions: {type: object, additionalProperties: {type: integer, format: int64}}
    AdminRow:
      allOf:
        - {$ref: "#/components/schemas/AdminTally"}
        - type: object
          properties:
            tool: {type: string}
            client: {type: string}
    AdminChannelTally:
      type: object
      required: [channel, sent, failed]
      properties:
        channel: {type: string}
        sent: {type: integer, format: int64}
        failed: {type: integer, format: int64}
    AdminPeriod:
      type: object
      required: [start, ended]
      properties:
        start: {type: string, format: date-time}
        ended: {type: object, additionalProperties: {type: integer, format: int64}}
    AdminDelivery:
      type: object
      required: [channels, routing]
      properties:
        channels: {type: array, items: {$ref: "#/components/schemas/AdminChannelStatus"}}
        routing: {type: array, items: {$ref: "#/components/schemas/AdminRoute"}}
    AdminChannelStatus:
      type: object
      required: [name, set_up]
      properties:
        name: {type: string}
        set_up: {type: boolean}
        paused: {$ref: "#/components/schemas/AdminPause"}
        settings: {type: array, items: {$ref: "#/components/schemas/AdminSetting"}}
        failures: {type: array, items: {$ref: "#/components/schemas/AdminFailure"}}
    AdminPause:
      type: object
      required: [actor, since]
      properties:
        actor: {type: string}
        since: {type: string, format: date-time}
    AdminSetting:
      type: object
      required: [key, value]
      properties:
        key: {type: string}
        value: {type: string}
    AdminFailure:
      type: object
      required: [time, reason]
      properties:
        time: {type: string, format: date-time}
        reason: {type: string}
        fix: {type: string}
    AdminRoute:
      type: object
      required: [words]
      properties:
        tool: {type: string}
        words: {type: string}
    AdminTest:
      type: object
      required: [user]
      properties:
        user: {type: string, description: "An id, e-mail address or phone number."}
    AdminTestResults:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/AdminTestResult"}}
    AdminTestResult:
      type: object
      required: [channel, result, answer]
      properties:
        channel: {type: string}
        result: {type: string, enum: [sent, failed, skipped]}
        answer: {type: string}
        detail: {type: string}
        fix: {type: string}
    AdminUserPage:
      type: object
      required: [users, total]
      properties:
        users: {type: array, items: {$ref: "#/components/schemas/AdminUser"}}
        total: {type: integer, format: int64}
        next: {type: string}
    AdminUser:
      type: object
      required: [id, source, disabled_by_admin, disabled_by_source, devices]
      properties:
        id: {type: string}
        name: {type: string}
        email: {type: string}
        phone: {type: string}
        groups: {type: array, items: {type: string}}
        source: {type: string, enum: [file, import, scim, lookup, provider]}
        disabled_by_admin: {type: boolean}
        disabled_by_source: {type: boolean}
        devices: {type: array, items: {$ref: "#/components/schemas/AdminDevice"}}
    AdminDevice:
      type: object
      required: [id, kind, name, enrolled, verifies]
      properties:
        id: {type: string}
        kind: {type: string, enum: [passkey, device_key]}
        name: {type: string}
        enrolled: {type: string, format: date-time}
        verifies: {type: boolean}
    AdminInvitation:
      type: object
      required: [url, expires]
      properties:
        url: {type: string}
        expires: {type: string, format: date-time}
    AdminRules:
      type: object
      required: [tools, clients]
      properties:
        tools: {type: array, items: {$ref: "#/components/schemas/AdminToolRule"}}
        clients: {type: array, items: {$ref: "#/components/schemas/AdminClientRule"}}
    AdminToolRule:
      type: object
      required: [name, needs, terms, clients]
      properties:
        name: {type: string}
        needs: {type: string}
        terms: {type: array, items: {type: string}}
        clients: {type: array, items: {type: string}}
    AdminClientRule:
      type: object
      required: [id, name, disabled, tools, redeems, scopes, delivery, terms]
      properties:
        id: {type: string}
        name: {type: string}
        disabled: {type: boolean}
        tools: {type: array, items: {type: string}}
        redeems: {type: array, items: {type: string}}
        scopes: {type: array, items: {type: string}}
        delivery: {type: string, enum: [poll, ping, push]}
        terms: {type: array, items: {type: string}}
    AdminTrial:
      type: object
      required: [tool, args]
      properties:
        tool: {type: string}
        args: {type: object}
        version: {type: string}
        resource: {type: string}
        resource_revision: {type: string}
        client: {type: string, description: "The default is the first that may ask for the tool."}
        user: {type: string, description: "A login hint. The default is someone with no attributes."}
        scope: {type: string, description: "The default is what the tool needs."}
    AdminPreview:
      type: object
      required: [client, args_hash, rule, reason]
      properties:
        client: {type: string}
        args_hash: {type: string}
        refused: {type: string, description: "The error that the client would get."}
        rule: {type: string}
        reason: {type: string}
        needs: {type: string, description: "Through /gate."}
        backchannel_needs: {type: string, description: "Through /bc-authorize."}
        card: {$ref: "#/components/schemas/AdminCard"}
        narration: {type: string}
        described: {type: boolean, description: "The real card would also have facts from the tool's back end."}
