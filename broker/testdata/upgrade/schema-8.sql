-- {"Taken":"2026-12-25T18:03:44.764518Z","Repeated":["4ad03e05-28771549193866530","4ad03e05-28771549193866533"],"Receipt":"AaEWGirl-CZwAP8ABmN5JRVoygBmN5JRVo0hBbud1u3E_u0","Token":"mr_67ubmnjzl5wtn5hd_eijsva64ozotkjo7w4ra62hj5c"}
CREATE TABLE `mq_access_version` (
  `id` tinyint NOT NULL,
  `version` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_access_version VALUES
('1','2');
CREATE TABLE `mq_activity` (
  `slot` bigint NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `node_id` bigint NOT NULL,
  `published` bigint NOT NULL,
  `delivered` bigint NOT NULL,
  `acked` bigint NOT NULL,
  `retried` bigint NOT NULL,
  `dead` bigint NOT NULL,
  PRIMARY KEY (`slot`,`queue_id`,`node_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_activity VALUES
('359644363','717508487184656752','6888990250836574757','1','0','0','0','0'),
('359644363','717508487184656768','6888990250836574757','1','0','0','0','0'),
('359644363','717508487184656784','6888990250836574757','1','1','1','0','0'),
('359644363','9212986234265677040','6888990250836574757','3','0','0','0','0'),
('359644363','11607493861143225968','6888990250836574757','8','2','0','0','1'),
('359644363','11607493861143226464','6888990250836574757','1','0','0','0','0');
CREATE TABLE `mq_allowance` (
  `tenant` varbinary(255) NOT NULL,
  `balance` double NOT NULL,
  `counted_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_application` (
  `tenant` varbinary(255) NOT NULL,
  `id` varbinary(255) NOT NULL,
  `tenant_created_at` bigint NOT NULL,
  `permissions` mediumblob NOT NULL,
  `tokens` mediumblob NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_application VALUES
('acme','reader','1798221824643724','{"read":["plain"]}','[{"id":"67ubmnjzl5wtn5hd","sha256":"UP4AoQsz8W3XOX0wRhXH020txctFlKheQ0+m7ATHgRE=","created_at":1798221824654241}]','464747062449533530','1798221824649621');
CREATE TABLE `mq_audit` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `done_at` bigint NOT NULL,
  `actor` varbinary(255) NOT NULL,
  `remote` varbinary(255) NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `action` varbinary(64) NOT NULL,
  `target` varbinary(255) NOT NULL,
  `detail` varbinary(4096) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_age` (`done_at`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_audit VALUES
('1','1798221824649621','trusted:setup','','acme','application.create','reader','configure [], write [], read ["plain"]'),
('2','1798221824654241','trusted:setup','','acme','token.issue','reader','token 67ubmnjzl5wtn5hd');
CREATE TABLE `mq_backlog` (
  `queue_id` bigint unsigned NOT NULL,
  `ready` bigint NOT NULL,
  `deferred` bigint NOT NULL,
  `in_flight` bigint NOT NULL,
  `dead` bigint NOT NULL,
  `blocked` bigint NOT NULL,
  `staged` bigint NOT NULL,
  `prepared` bigint NOT NULL,
  `estimated` tinyint(1) NOT NULL,
  `oldest_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_backlog VALUES
('717508487184656752','0','1','0','0','0','0','0','0','0'),
('717508487184656768','1','0','0','0','0','0','0','0','1798221824685097'),
('9212986234265677040','1','0','0','0','1','0','0','0','1798221824721879'),
('11607493861143225968','4','1','1','1','0','0','1','0','1798221824625062'),
('11607493861143226464','1','0','0','0','0','0','0','0','1798221824649027');
CREATE TABLE `mq_binding` (
  `digest` binary(32) NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `exchange` varbinary(255) NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `to_exchange` varbinary(255) NOT NULL,
  `binding_key` varbinary(255) NOT NULL,
  `headers` mediumblob NOT NULL,
  `match_any` tinyint(1) NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_source` (`tenant`,`exchange`),
  KEY `by_queue` (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_binding VALUES
(x'396c362d517be7c2ee0c501883dc4a732a9288417a5a701bca4107d54dde4411','default','amq.topic','717508487184656768','','summand','','0'),
(x'9019f904143870b4d883309adb3fe00080191154b2e7d3d220891b1a98647dc4','default','amq.topic','11607493861143225968','','old.#','','0'),
(x'be9b28951f6050903f8b10043357850a678245dbd87cf41fa57262a376be641e','default','amq.topic','717508487184656784','','summand','','0');
CREATE TABLE `mq_body` (
  `queue_id` bigint unsigned NOT NULL,
  `row_id` bigint NOT NULL,
  `part` int unsigned NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`row_id`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_body VALUES
('11607493861143225968','28771549193866531','0',REPEAT('0123456789abcdef', 16384)),
('11607493861143225968','28771549193866531','1','a second part');
CREATE TABLE `mq_cluster` (
  `id` tinyint NOT NULL,
  `cluster_id` varbinary(32) NOT NULL,
  `topology_version` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_cluster VALUES
('1','4ad03e05','4327998229167455845');
CREATE TABLE `mq_connection` (
  `connection_id` bigint NOT NULL,
  `node_id` bigint NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `principal` varbinary(255) NOT NULL,
  `protocol` varbinary(255) NOT NULL,
  `remote` varbinary(255) NOT NULL,
  `client` varbinary(255) NOT NULL,
  `opened_at` bigint NOT NULL,
  `closing` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`connection_id`),
  KEY `by_node` (`node_id`,`closing`),
  KEY `by_tenant` (`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_consumer` (
  `consumer_id` bigint NOT NULL,
  `queue_id` bigint unsigned NOT NULL,
  `node_id` bigint NOT NULL,
  `name` varbinary(255) NOT NULL,
  `host` varbinary(255) NOT NULL,
  `place` bigint NOT NULL DEFAULT '0',
  `exclusive` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`consumer_id`),
  KEY `by_queue` (`queue_id`),
  KEY `by_node` (`node_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_depth` (
  `queue_id` bigint unsigned NOT NULL,
  `messages` bigint NOT NULL,
  `bytes` bigint NOT NULL,
  `recounts` bigint NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_depth VALUES
('9212986234265677040','2','12','0');
CREATE TABLE `mq_exchange` (
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `type` varbinary(32) NOT NULL,
  `transient` tinyint(1) NOT NULL,
  `auto_delete` tinyint(1) NOT NULL,
  `internal` tinyint(1) NOT NULL,
  `alternate` varbinary(255) NOT NULL,
  PRIMARY KEY (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_flow` (
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `graph` mediumblob NOT NULL,
  `recorded_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_flow VALUES
('default','sum','{"flow":"sum","nodes":[{"kind":"topic","name":"summand"},{"kind":"stage","name":"left","queue":"sum.left"},{"kind":"stage","name":"right","queue":"sum.right"},{"kind":"stage","name":"join","queue":"sum.join","detail":"Join"},{"kind":"stage","name":"end","queue":"sum.end"}],"edges":[{"from":0,"to":1},{"from":0,"to":2},{"from":1,"to":3},{"from":2,"to":3},{"from":3,"to":4}]}','1798221824672619');
CREATE TABLE `mq_history` (
  `tenant` varbinary(255) NOT NULL,
  `slot` bigint NOT NULL,
  `published` bigint NOT NULL DEFAULT '0',
  `delivered` bigint NOT NULL DEFAULT '0',
  `acked` bigint NOT NULL DEFAULT '0',
  `retried` bigint NOT NULL DEFAULT '0',
  `dead` bigint NOT NULL DEFAULT '0',
  `backlog` bigint DEFAULT NULL,
  PRIMARY KEY (`tenant`,`slot`),
  KEY `by_slot` (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_history VALUES
('','359644363','15','3','1','0','1','12'),
('acme','359644363','1','0','0','0','0','1'),
('default','359644363','14','3','1','0','1','11');
CREATE TABLE `mq_idempotency` (
  `digest` binary(32) NOT NULL,
  `fingerprint` binary(32) NOT NULL,
  `ids` mediumblob NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_idempotency VALUES
(x'00c8842b3cd351d243a5d3adbe963390f118007a845585033d28fdb96ea79527',x'7f4dfc0d9f33f96501223a1740ef9a574f4029bb2761b068cab772c0d5701d75',x'a59ada8aa5f28d33','1798308224625062'),
(x'258cfc398448cac2cffb29dbf6c96f2aac5b4c1f50476f32cc7dc530527f1b31',x'f946836462e56f506fa5c05973642d23faf0629c1ed33f93a3ddac561949078d',x'a29ada8aa5f28d33','1798308224625062');
CREATE TABLE `mq_join` (
  `queue_id` bigint unsigned NOT NULL,
  `token` varbinary(255) NOT NULL,
  `message_id` varbinary(255) NOT NULL DEFAULT '',
  `expected` bigint NOT NULL DEFAULT '0',
  `arrived` bigint NOT NULL DEFAULT '0',
  `failed` bigint NOT NULL DEFAULT '0',
  `bytes` bigint NOT NULL DEFAULT '0',
  `deadline_at` bigint NOT NULL DEFAULT '0',
  `fork` varbinary(255) NOT NULL DEFAULT '',
  `priority` tinyint unsigned NOT NULL DEFAULT '0',
  `correlation_id` varbinary(255) NOT NULL DEFAULT '',
  `order_key` varbinary(255) NOT NULL DEFAULT '',
  `root_id` varbinary(255) NOT NULL DEFAULT '',
  `parent_id` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`queue_id`,`token`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_join VALUES
('717508487184656752','4ad03e05-28771549193866538','4ad03e05-28771549193866540','2','1','0','2','1798308224695180','4ad03e05-28771549193866538','0','','','4ad03e05-28771549193866538','4ad03e05-28771549193866538');
CREATE TABLE `mq_join_slot` (
  `queue_id` bigint unsigned NOT NULL,
  `token` varbinary(255) NOT NULL,
  `slot` int unsigned NOT NULL,
  `piece` int unsigned NOT NULL,
  `failed` tinyint(1) NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`token`,`slot`,`piece`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_join_slot VALUES
('717508487184656752','4ad03e05-28771549193866538','0','0','0','14');
CREATE TABLE `mq_key_rate` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `paid_until` bigint NOT NULL,
  `booked_until` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`),
  KEY `by_booking` (`booked_until`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_message` (
  `queue_id` bigint unsigned NOT NULL,
  `lane` smallint unsigned NOT NULL,
  `due_at` bigint NOT NULL,
  `row_id` bigint NOT NULL,
  `id` bigint NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `priority` tinyint unsigned NOT NULL DEFAULT '0',
  `attempts` int unsigned NOT NULL DEFAULT '0',
  `lapses` int unsigned NOT NULL DEFAULT '0',
  `lease_token` bigint NOT NULL DEFAULT '0',
  `lease_until` bigint NOT NULL DEFAULT '0',
  `lease_alone` tinyint unsigned NOT NULL DEFAULT '0',
  `consumer_id` bigint NOT NULL DEFAULT '0',
  `stored_at` bigint NOT NULL,
  `checksum` int unsigned NOT NULL,
  `body_size` int unsigned NOT NULL,
  `created_at` bigint DEFAULT NULL,
  `expires_at` bigint DEFAULT NULL,
  `wanted_at` bigint DEFAULT NULL,
  `order_key` varbinary(255) DEFAULT NULL,
  `order_seq` bigint DEFAULT NULL,
  `sender` varbinary(255) DEFAULT NULL,
  `app_id` varbinary(255) DEFAULT NULL,
  `content_encoding` varbinary(255) DEFAULT NULL,
  `receiver` varbinary(255) DEFAULT NULL,
  `receiver_host` varbinary(255) DEFAULT NULL,
  `last_error` blob,
  `deaths` mediumblob,
  `headers` mediumblob,
  `properties` blob NOT NULL,
  `body_parts` int unsigned DEFAULT NULL,
  `body` varbinary(4096) DEFAULT NULL,
  PRIMARY KEY (`queue_id`,`lane`,`due_at`,`row_id`),
  KEY `by_id` (`id`),
  KEY `by_topic` (`topic`,`queue_id`,`lane`,`due_at`,`row_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC COMMENT='MERGE_THRESHOLD=5';
INSERT INTO mq_message VALUES
('717508487184656752','255','1798308224695180','28771549193866540','28771549193866540','sum.join','0','0','0','0','0','0','0','1798221824695180','0','0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'millrace_fork=4ad03e05-28771549193866538&millrace_join=4ad03e05-28771549193866538','v=1&host=vm&exchange=amq.default&root=4ad03e05-28771549193866538&parent=4ad03e05-28771549193866538',NULL,''),
('717508487184656768','255','1798221824685097','28771549193866538','28771549193866538','summand','0','0','0','0','0','0','0','1798221824685097','3058990603','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&content_type=application/json',NULL,'7'),
('9212986234265677040','255','1798221824721879','28771549193866541','28771549193866541','ordered','0','0','0','0','0','0','0','1798221824721879','2319360336','5',NULL,NULL,NULL,'k','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'first'),
('9212986234265677040','256','1798221824727277','28771549193866543','28771549193866543','ordered','0','0','0','0','0','0','0','1798221824727277','3809209394','6',NULL,NULL,NULL,'k',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'staged'),
('9212986234265677040','257','1798221824721879','28771549193866542','28771549193866542','ordered','0','0','0','0','0','0','0','1798221824721879','2770899174','7',NULL,NULL,NULL,'k','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'blocked'),
('11607493861143225968','250','1798221824625062','28771549193866530','28771549193866530','old.rich','5','0','0','0','0','0','0','1798221824625062','303037188','5','1767323045000006',NULL,NULL,NULL,NULL,'sender','app',NULL,NULL,NULL,NULL,NULL,'a%3Db%26c=100%25&n:int=-7&raw:bytes=%00%FE','v=1&host=host&content_type=application/octet-stream&correlation_id=c-1&message_id=m-1&type=rich&reply_to=replies&idempotency_key=key',NULL,x'00ff27c3a9'),
('11607493861143225968','255','1798221824616650','28771549193866529','28771549193866529','plain','0','1','0','413097337272205037','1798225424617713','1','0','1798221824616650','1391659920','9',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'in flight'),
('11607493861143225968','255','1798221824625062','28771549193866531','28771549193866531','plain','0','0','0','0','0','0','0','1798221824625062','594456215','262157',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default','2',''),
('11607493861143225968','255','1798221824625062','28771549193866532','28771549193866532','plain','0','0','0','0','0','0','0','1798221824625062','1329317914','94',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&compression=zstd',NULL,x'28b52ffd04009d000060636f6d707265737365642c2001540c0328ff3af9fcb6'),
('11607493861143225968','255','1798221824625062','28771549193866533','28771549193866533','plain','0','0','0','0','0','0','0','1798221824625062','774546091','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&producer_id=producer&producer_epoch=3',NULL,'numbered'),
('11607493861143225968','255','1798225424625062','28771549193866534','28771549193866534','plain','0','0','0','0','0','0','0','1798221824625062','2539766611','7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'delayed'),
('11607493861143225968','258','28771549193866535','28771549193866536','28771549193866536','plain','0','0','0','0','0','0','0','1798221824639873','2730749960','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&transaction_id=open',NULL,'prepared'),
('11607493861143225968','259','1798221824618687','28771549193866528','28771549193866528','plain','0','1','0','0','0','0','0','1798221824616650','1729807869','4',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'vm','no good','queue=plain&reason=rejected&attempts=1&count=1&exchange=amq.default&topic=plain&at=2026-12-25T18:03:44.618687Z&error=no good',NULL,'v=1&host=vm&exchange=amq.default',NULL,'dead'),
('11607493861143226464','255','1798221824649027','28771549193866537','28771549193866537','plain','0','0','0','0','0','0','0','1798221824649027','17843758','6',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,x'61636d652773');
CREATE TABLE `mq_node` (
  `node_id` bigint NOT NULL,
  `host` varbinary(255) NOT NULL,
  `version` varbinary(255) NOT NULL DEFAULT '',
  `started_at` bigint NOT NULL,
  `alive_until` bigint NOT NULL,
  `draining` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`node_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_order_key` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `last_seq` bigint NOT NULL,
  `holders` int NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_key VALUES
('9212986234265677040','k','2','1');
CREATE TABLE `mq_order_wait` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `seq` bigint NOT NULL,
  `due_at` bigint NOT NULL,
  `row_id` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_wait VALUES
('9212986234265677040','k','2','1798221824721879','28771549193866542');
CREATE TABLE `mq_prepared` (
  `tenant` varbinary(255) NOT NULL,
  `transaction_id` varbinary(255) NOT NULL,
  `owner` varbinary(255) NOT NULL,
  `number` bigint NOT NULL,
  `state` varbinary(16) NOT NULL,
  `fingerprint` binary(32) NOT NULL,
  `ids` mediumblob NOT NULL,
  `queue_ids` mediumblob NOT NULL,
  `check_queue` varbinary(255) NOT NULL,
  `check_after` bigint NOT NULL,
  `max_checks` int NOT NULL,
  `checks` int NOT NULL,
  `prepared_at` bigint NOT NULL,
  `act_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`transaction_id`),
  KEY `by_action` (`act_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_prepared VALUES
('default','open','','28771549193866535','pending',x'45179860916602ae778c25ee438ff93da38f4a2422d3ce4060336b771390037e',x'a89ada8aa5f28d33',x'f0cce0afaec5868ba101','','3600000000','15','0','1798221824639873','1798225424639873');
CREATE TABLE `mq_producer` (
  `tenant` varbinary(255) NOT NULL,
  `producer_id` varbinary(255) NOT NULL,
  `epoch` bigint NOT NULL,
  `next_seq` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`producer_id`),
  KEY `by_use` (`used_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_producer VALUES
('default','producer','3','1','1798221824625062');
CREATE TABLE `mq_queue` (
  `queue_id` bigint unsigned NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `settings` blob NOT NULL,
  `paused` tinyint(1) NOT NULL,
  `owner_node` bigint NOT NULL,
  `owner_link` bigint NOT NULL DEFAULT '0',
  `top_priority` smallint NOT NULL,
  `may_stage` tinyint(1) NOT NULL,
  `may_expire` tinyint(1) NOT NULL,
  `created_at` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  `pulled_until` bigint NOT NULL DEFAULT '0',
  `subscribed` tinyint(1) NOT NULL DEFAULT '0',
  PRIMARY KEY (`queue_id`),
  UNIQUE KEY `by_name` (`tenant`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_queue VALUES
('717508487184656656','default','sum.end','max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=336h0m0s&group=sum','0','0','0','9','0','0','1798221824657136','1798221824715486','0','1'),
('717508487184656752','default','sum.join','max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=336h0m0s&group=sum','0','0','0','9','0','0','1798221824663569','1798221824715388','0','1'),
('717508487184656768','default','sum.right','max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=336h0m0s&group=sum','1','0','0','9','0','0','1798221824664547','1798221824715426','0','1'),
('717508487184656784','default','sum.left','max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=336h0m0s&group=sum','0','0','0','9','0','0','1798221824665550','1798221824715439','0','1'),
('9212986234265677040','default','ordered','max_priority=9&max_attempts=10&max_length=10&overflow=drop-head&ordered=true&dead_retention=336h0m0s','0','0','0','9','1','0','1798221824716593','1798221824716593','0','0'),
('11607493861143225968','default','plain','max_priority=9&max_attempts=10&overflow=drop-head&dead_retention=336h0m0s&trace=all','0','0','0','9','0','0','1798221824614747','1798221825617572','1798221827617572','0'),
('11607493861143226464','acme','plain','max_priority=9&max_attempts=10&overflow=drop-head&dead_retention=336h0m0s','0','0','0','9','0','0','1798221824645926','1798221824645926','0','0');
CREATE TABLE `mq_schedule` (
  `tenant` varbinary(255) NOT NULL,
  `flow` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `timetable` varbinary(1024) NOT NULL,
  `done_until` bigint NOT NULL,
  `next_at` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`flow`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_schema_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_schema_version VALUES
('1','0','1','2026-12-25 18:03:44'),
('2','1','1','2026-12-25 18:03:44'),
('3','2','1','2026-12-25 18:03:44'),
('4','3','1','2026-12-25 18:03:44'),
('5','4','1','2026-12-25 18:03:44'),
('6','5','1','2026-12-25 18:03:44'),
('7','6','1','2026-12-25 18:03:44'),
('8','7','1','2026-12-25 18:03:44'),
('9','8','1','2026-12-25 18:03:44');
CREATE TABLE `mq_sequence` (
  `name` varbinary(32) NOT NULL,
  `next_value` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_sequence VALUES
('message','28771549194128672'),
('queue','28771549195505');
CREATE TABLE `mq_tenant` (
  `name` varbinary(255) NOT NULL,
  `max_queues` bigint NOT NULL,
  `max_connections` bigint NOT NULL,
  `publish_rate` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_tenant VALUES
('acme','5','0','0','1798221824643724');
CREATE TABLE `mq_throttle` (
  `queue_id` bigint unsigned NOT NULL,
  `paid_until` bigint NOT NULL,
  `leases` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_ticket` (
  `digest` binary(32) NOT NULL,
  `user_name` varbinary(255) NOT NULL,
  `seal` binary(32) NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_user` (`user_name`,`expires_at`),
  KEY `by_age` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_tombstone` (
  `queue_id` bigint unsigned NOT NULL,
  `deleted_at` bigint NOT NULL,
  `sweep_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`),
  KEY `by_sweep` (`sweep_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_trace` (
  `id` bigint NOT NULL,
  `part` bigint NOT NULL,
  `tenant` varbinary(255) NOT NULL,
  `written_at` bigint NOT NULL,
  `root_id` varbinary(255) DEFAULT NULL,
  `correlation_id` varbinary(255) DEFAULT NULL,
  `message_id` varbinary(255) DEFAULT NULL,
  `order_key` varbinary(255) DEFAULT NULL,
  `story` mediumblob NOT NULL,
  PRIMARY KEY (`id`,`part`),
  KEY `by_age` (`written_at`),
  KEY `by_root` (`root_id`,`tenant`),
  KEY `by_correlation` (`correlation_id`,`tenant`),
  KEY `by_message` (`message_id`,`tenant`),
  KEY `by_order_key` (`order_key`,`tenant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_trace VALUES
('28771549193866528','1841379148536978706','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343631363635302665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343631363635302671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383232313832343631383431322671756575653d706c61696e26686f73743d766d26617474656d70743d310a6b696e643d646561642661743d313739383232313832343631383638372671756575653d706c61696e26617474656d70743d3126726561736f6e3d72656a6563746564266572726f723d6e6f20676f6f64'),
('28771549193866529','1841379148536986898','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343631363635302665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343631363635302671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383232313832343631383431322671756575653d706c61696e26686f73743d766d26617474656d70743d31'),
('28771549193866530','1841379148536994066','default','1798221824743142',NULL,'c-1','m-1',NULL,x'73746f7265645f61743d313739383232313832343632353036322665786368616e67653d616d712e746f70696326746f7069633d6f6c642e7269636826747970653d726963682673656e6465723d73656e646572266170705f69643d61707026686f73743d686f73740a6b696e643d726f757465642661743d313739383232313832343632353036322671756575653d706c61696e'),
('28771549193866531','1841379148536999186','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343632353036322665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343632353036322671756575653d706c61696e'),
('28771549193866532','1841379148537000210','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343632353036322665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343632353036322671756575653d706c61696e'),
('28771549193866533','1841379148537004306','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343632353036322665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343632353036322671756575653d706c61696e'),
('28771549193866534','1841379148537006354','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343632353036322665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343632353036322671756575653d706c61696e266475655f61743d31373938323235343234363235303632'),
('28771549193866536','1841379148537014546','default','1798221824743142',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383232313832343633393837332665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383232313832343633393837332671756575653d706c61696e');
CREATE TABLE `mq_user` (
  `name` varbinary(255) NOT NULL,
  `role` varbinary(32) NOT NULL,
  `password_hash` varbinary(255) NOT NULL,
  `grants` mediumblob NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
