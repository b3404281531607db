prompt.subject: "يطلب {client} موافقتك"
prompt.body: "يُرجى الرد خلال {time}."
prompt.brief: "{client}: هل توافق؟ المهلة {time}"
prompt.seconds: "{count} ث"
prompt.minutes: "{count} د"
prompt.hours: "{count} س"
prompt.caution: لا تُعِد توجيه هذه الرسالة. إن لم تطلب ذلك فافتح الطلب وأبلغ عنه.
prompt.quote: "بحسب قول {client}، دون تحقق:"
prompt.more: في هذا الطلب تفاصيل أكثر مما يتسع له المكان هنا. افتحه لتراها كلها.
prompt.open: فتح الطلب
prompt.approve: موافقة
prompt.deny: رفض
prompt.next: التالي
prompt.telegram.press_again: "إن لم تتغير هذه الرسالة بعد الضغط فاضغط مجددًا: يُسقط تيليجرام الضغطة إذا كان الخادم متوقفًا أو غير متصل."
prompt.private: لا يرى هذا الرابط أحد غيرك، ويمكن الموافقة به. لا تشاركه مع أحد.
prompt.tool: الإجراء
prompt.scopes: الصلاحيات
prompt.closed.subject: "طلب {client} موافقتك"
prompt.closed.approved: لقد وافقت على هذا الطلب.
prompt.closed.answered: "لم يعد أي طلب في هذه القائمة منتظرًا. افتحها لترى ما آل إليه كل طلب."
prompt.closed.denied: لقد رفضت هذا الطلب.
prompt.closed.unverified: انتهى هذا الطلب لتعذّر التحقق من هويتك.
prompt.closed.abandoned: انتهت مهلة هذا الطلب دون رد.
prompt.closed.expired: انتهت مهلة هذا الطلب دون رد.
prompt.closed.undeliverable: انتهى هذا الطلب لتعذّر إيصاله.
prompt.closed.superseded: حلّ محل هذا الطلب طلب أحدث.
prompt.closed.cancelled: أُلغي هذا الطلب.
notice.subject: تنبيه أمني بشأن موافقاتك
notice.device_added: "أصبح بإمكان جهاز جديد الموافقة على الطلبات باسمك في {host} ({device}). إن لم تكن أنت من أضافه فأبلغ المسؤول فورًا."
notice.device_removed: "أُزيل جهاز من موافقاتك في {host} ({device}). إن لم تكن أنت من أزاله فأبلغ المسؤول فورًا."
notice.invited: "أُنشئت دعوة لتسجيل جهاز باسمك في {host}. إن لم تكن تتوقعها فأبلغ المسؤول فورًا."
notice.address_changed: "تغيّرت بيانات الاتصال الخاصة بموافقاتك في {host}. إن لم تكن تتوقع ذلك فأبلغ المسؤول فورًا."
notice.away: "سُجّل غيابك في {host} حتى {until}. إذا لم تكن تتوقع ذلك فأبلغ المسؤول الآن."
notice.away_with_deputy: "سُجّل غيابك في {host} حتى {until}، ويمكن لـ {name} الموافقة نيابةً عنك. إذا لم تكن تتوقع ذلك فأبلغ المسؤول الآن."
notice.back: "لم تعد مسجّلًا كغائب في {host}، وليس لديك نائب."
notice.deputy_named: "أنت نائب {name} في {host} حتى {until}، وقد يُطلب منك الموافقة نيابةً عنه."
notice.deputy_relieved: "لم تعد نائب {name} في {host}."
notice.pair.subject: الاقتران مع Argseal
notice.pair: اضغط الزر للرد على طلبات الموافقة من {host} عبر هذا الهاتف.
notice.pair.button: اقتران هذا الهاتف
notice.ntfy.quota.subject: "أوشكت حصة ntfy اليومية على النفاد"
notice.ntfy.quota: "عدد الرسائل المتبقية اليوم في ntfy هو {count}، وتحتاج الموافقة إلى رسالتين أو أكثر. بعد ذلك لن يصل أي طلب إلى هذا الهاتف حتى اليوم التالي."
notice.test.title: طلب تجريبي
notice.test.action: لا شيء؛ هذه تجربة فقط
notice.test.open: فتح صندوق الوارد
notice.test.subject: رسالة تجريبية
notice.test: "هذه تجربة من {host}. يمكن أن تصلك طلبات الموافقة هنا. لا يلزمك فعل شيء."

prompt.team.subject: "يطلب {client} موافقتك نيابةً عن {user}"
prompt.team.caution: "لا تُعد توجيه هذه الرسالة. الرابط خاص بك وحدك."
prompt.reminder: "تذكير: {subject}"
prompt.permit.show: "السماح بالمزيد…"
prompt.permit.grant: "موافقة وسماح"
prompt.revoke: "إلغاء التصريح"
prompt.closed.pending: "تم احتساب موافقتك. ما زال على آخرين الرد."
prompt.closed.no_longer_asked: "لم تعد من بين من يمكنهم الرد على هذا الطلب."
prompt.closed.approved_by: "تمت الموافقة من قِبل {names}."
prompt.closed.denied_by: "تم الرفض من قِبل {names}."
prompt.changed_by: "غيّره {name}."
