-- {"Taken":"2027-01-01T01:49:15.547184Z","Repeated":["aab50ace-28780290485877302","aab50ace-28780290485877305"],"Packed":["aab50ace-28780290485877324","aab50ace-28780290485877325","aab50ace-28780290485877326","aab50ace-28780290485877327","aab50ace-28780290485877328","aab50ace-28780290485877329","aab50ace-28780290485877330","aab50ace-28780290485877331","aab50ace-28780290485877332","aab50ace-28780290485877333"],"Receipt":"AaEWGizu_a3wAP8ABmP4WO8XnABmP4WO8XozJBhboJ3vqQ0","Token":"mr_3gmihibson62ovam_nxntyqon7vc7u7zw6str2xjnw4","Run":"aab50ace-28780290485877362","Unique":"aab50ace-28780290485877374","Schedule":"leap"}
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
('359753629','717508495925948672','7978896698771316897','1','0','0','0','0'),
('359753629','717508495925948688','7978896698771316897','1','0','0','0','0'),
('359753629','717508495925948704','7978896698771316897','1','1','1','0','0'),
('359753629','1758965909755377440','7978896698771316897','22','0','0','0','0'),
('359753629','9212986243006969920','7978896698771316897','3','0','0','0','0'),
('359753629','9357101431082825696','7978896698771316897','1','0','0','0','0'),
('359753629','9857000989720948880','7978896698771316897','10','0','0','0','0'),
('359753629','11607493869884517872','7978896698771316897','8','2','0','0','1'),
('359753629','11607493869884518400','7978896698771316897','1','0','0','0','0'),
('359753629','14672756366263563296','7978896698771316897','3','2','2','0','0'),
('359753629','14672756366263563328','7978896698771316897','1','1','0','0','0');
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
('acme','reader','1798768155389003','{"read":["plain"]}','[{"id":"3gmihibson62ovam","sha256":"LAfUQrqKN4FY08NqEBcY9BZRAaKekwJ6tW0arUztspY=","created_at":1798768155399656}]','1568477349084511552','1798768155396969');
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
('1','1798768155396969','trusted:setup','','acme','application.create','reader','configure [], write [], read ["plain"]'),
('2','1798768155399656','trusted:setup','','acme','token.issue','reader','token 3gmihibson62ovam');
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
('717508495925948672','0','1','0','0','0','0','0','0','0'),
('717508495925948688','1','0','0','0','0','0','0','0','1798768155424936'),
('1758965909755377440','21','1','0','0','0','0','0','0','1798768155509462'),
('9212986243006969920','1','0','0','0','1','0','0','0','1798768155527076'),
('9357101431082825696','1','0','0','0','0','0','0','0','1798768155521369'),
('9857000989720948880','9','0','0','0','0','0','0','0','1798768155403362'),
('11607493869884517872','4','1','1','1','0','0','1','0','1798768155377466'),
('11607493869884518400','1','0','0','0','0','0','0','0','1798768155396504'),
('14672756366263563296','0','1','0','0','0','0','0','0','0'),
('14672756366263563328','0','1','0','0','0','0','0','0','0');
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
(x'2cbb2505fb6ab065f018c2c71a4947d7f852f03e5224c980b6c7d59d2d67027f','default','amq.topic','9357101431082825696','','due','','0'),
(x'388f9bca5d8c7b36b8669524c8175770a2d9af1fc20b11b079a15114a7e2b7c6','default','amq.topic','1758965909755377440','','edit','','0'),
(x'78a169aecd500d41466f08f1c7b631fac3d2fa0ea8a6f80150a215d91d53994c','default','amq.topic','11607493869884517872','','old.#','','0'),
(x'aff819fd7ce0320f28a92f1c58fc090202338a4447d5c712cceff26bbe079c40','default','amq.topic','717508495925948688','','summand','','0'),
(x'cd8ff92b41f18052908082f53f9c2a5d5e4fb34344c3f25d014c75a27f455a9d','default','amq.topic','8786551653290325936','','t','','0'),
(x'f3fe1d9a105a752ff79ce1cd9f2629e493dc70dc9000dcf0058e62d1eb95492b','default','amq.topic','717508495925948704','','summand','','0');
CREATE TABLE `mq_body` (
  `queue_id` bigint unsigned NOT NULL,
  `row_id` bigint NOT NULL,
  `part` int unsigned NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`row_id`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_body VALUES
('9857000989720948880','28780290485877344','0',x'0001b80000200001d80000000001d80000000001d8000001000000011a2cc12c0000000000000000ffc6bc740001b80000200001d80000000001d80000000001d900000100000001e847422f0000000000000000cf9c44a20001b80000200001d80000000001d80000000001da00000100000001b6547e0b0000000000000000e1236fe10001b80000200001d80000000001d80000000001db00000100000001443ffd080000000000000000d17997370001b80000200001d80000000001d80000000001dc00000100000001576f0efc00000000000000008b7aa9320001b80000200001d80000000001d80000000001dd00000100000001a5048dff0000000000000000bb2051e40001b80000200001d80000000001d80000000001de0000010000000171cee9140000000000000000bca5e7de0001b80000200001d80000000001d80000000001df0000010000000183a56a1700000000000000008cff1f080001b80000200001d80000000001d80000000001e00000010000000190f599e30000000000000000e713cb510001b80000200001d80000000001d80000000001e100000100000001629e1ae00000000000000000d7493387763d3126686f73743d766d2665786368616e67653d616d712e64656661756c7439383736353433323130'),
('11607493869884517872','28780290485877308','0',REPEAT('0123456789abcdef', 16384)),
('11607493869884517872','28780290485877308','1','a second part');
CREATE TABLE `mq_cluster` (
  `id` tinyint NOT NULL,
  `cluster_id` varbinary(32) NOT NULL,
  `topology_version` bigint NOT NULL,
  `cursor_key` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_cluster VALUES
('1','aab50ace','1960292544594442853','');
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
  `slots` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`consumer_id`),
  KEY `by_queue` (`queue_id`),
  KEY `by_node` (`node_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_depth` (
  `queue_id` bigint unsigned NOT NULL,
  `messages` bigint NOT NULL,
  `bytes` bigint NOT NULL,
  `recounts` bigint NOT NULL,
  PRIMARY KEY (`queue_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_depth VALUES
('9212986243006969920','2','12','0'),
('9357101431082825696','1','1','0');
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
('default','old','{"flow":"old","nodes":[{"kind":"stage","name":"child","queue":"old.child","detail":"workflow"},{"kind":"stage","name":"parent","queue":"old.parent","detail":"workflow"}],"edges":null}','1798768155464790'),
('default','sum','{"flow":"sum","nodes":[{"kind":"topic","name":"summand"},{"kind":"stage","name":"left","queue":"sum.left"},{"kind":"stage","name":"right","queue":"sum.right"},{"kind":"stage","name":"join","queue":"sum.join","detail":"Join"},{"kind":"stage","name":"end","queue":"sum.end"}],"edges":[{"from":0,"to":1},{"from":0,"to":2},{"from":1,"to":3},{"from":2,"to":3},{"from":3,"to":4}]}','1798768155414617');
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
('','359753629','52','6','3','0','1','46'),
('acme','359753629','1','0','0','0','0','1'),
('default','359753629','51','6','3','0','1','45');
CREATE TABLE `mq_idempotency` (
  `digest` binary(32) NOT NULL,
  `fingerprint` binary(32) NOT NULL,
  `ids` mediumblob NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_idempotency VALUES
(x'00c8842b3cd351d243a5d3adbe963390f118007a845585033d28fdb96ea79527',x'7f4dfc0d9f33f96501223a1740ef9a574f4029bb2761b068cab772c0d5701d75',x'b9f4c5f7d8f08f33','1798854555377466'),
(x'258cfc398448cac2cffb29dbf6c96f2aac5b4c1f50476f32cc7dc530527f1b31',x'f946836462e56f506fa5c05973642d23faf0629c1ed33f93a3ddac561949078d',x'b6f4c5f7d8f08f33','1798854555377466');
CREATE TABLE `mq_installation` (
  `cluster_id` varbinary(32) NOT NULL,
  PRIMARY KEY (`cluster_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_installation VALUES
('aab50ace');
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
('717508495925948672','aab50ace-28780290485877354','aab50ace-28780290485877359','2','1','0','2','1798854555427483','aab50ace-28780290485877354','0','','','aab50ace-28780290485877354','aab50ace-28780290485877354');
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
('717508495925948672','aab50ace-28780290485877354','0','0','0','14');
CREATE TABLE `mq_key_rate` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `paid_until` bigint NOT NULL,
  `booked_until` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`),
  KEY `by_booking` (`booked_until`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_merge` (
  `queue_id` bigint unsigned NOT NULL,
  `digest` binary(32) NOT NULL,
  `message_id` bigint NOT NULL,
  `first_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_merge VALUES
('1758965909755377440',x'3c7e9be030a2061d2b83ec455075522f175cffa4593cef8638ac7932e9dd2d03','28780290485877374','1798768155509462'),
('1758965909755377440',x'dbf0490c0b422f7a098ccef47dfe8c5a9a0fe6df9e3ca759af6d2bbbd21e1c26','28780290485877375','1798768155509462');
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
  `pack_mask` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`queue_id`,`lane`,`due_at`,`row_id`),
  KEY `by_id` (`id`),
  KEY `by_topic` (`topic`,`queue_id`,`lane`,`due_at`,`row_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC COMMENT='MERGE_THRESHOLD=5';
INSERT INTO mq_message VALUES
('717508495925948672','255','1798854555427483','28780290485877360','28780290485877359','sum.join','0','0','0','0','0','0','0','1798768155427483','0','0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'millrace_fork=aab50ace-28780290485877354&millrace_join=aab50ace-28780290485877354','v=1&host=vm&exchange=amq.default&root=aab50ace-28780290485877354&parent=aab50ace-28780290485877354',NULL,'','0'),
('717508495925948688','255','1798768155424936','28780290485877357','28780290485877354','summand','0','0','0','0','0','0','0','1798768155424936','3058990603','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&content_type=application/json',NULL,'7','0'),
('1758965909755377440','254','1798768155513862','28780290485877400','28780290485877380','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740993',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877401','28780290485877381','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740994',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877402','28780290485877382','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740995',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877403','28780290485877383','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740996',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877404','28780290485877384','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740997',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877405','28780290485877385','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740998',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877406','28780290485877386','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254740999',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877407','28780290485877387','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741000',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877408','28780290485877388','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741001',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877409','28780290485877389','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741002',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877410','28780290485877390','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741003',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877411','28780290485877391','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741004',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877412','28780290485877392','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741005',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877413','28780290485877393','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741006',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877414','28780290485877394','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741007',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877415','28780290485877395','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741008',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877416','28780290485877396','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741009',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877417','28780290485877397','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741010',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877418','28780290485877398','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741011',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','254','1798768155513862','28780290485877419','28780290485877399','fair','1','0','0','0','0','0','0','1798768155513862','0','0',NULL,NULL,NULL,'k','9007199254741012',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'','0'),
('1758965909755377440','255','1798768155509462','28780290485877376','28780290485877374','edit','0','0','0','0','0','0','0','1798768155509462','720131173','6',NULL,NULL,NULL,NULL,'4503599627370497',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&merge_unique=doc',NULL,'unique','0'),
('1758965909755377440','255','1798771755509462','28780290485877377','28780290485877375','edit','0','0','0','0','0','0','0','1798768155509462','1395595071','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&merge_debounce=doc&quiet=1h0m0s',NULL,'replaced','0'),
('8786551653290325936','255','1798768155517529','28780290485877442','28780290485877440','t','0','0','0','0','0','0','0','1798768155517529','2432014819','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm',NULL,'1','0'),
('8786551653290325936','255','1798768155517529','28780290485877443','28780290485877441','t','0','0','0','0','0','0','0','1798768155517529','2208655895','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm',NULL,'2','0'),
('9212986243006969920','255','1798768155527076','28780290485877449','28780290485877447','ordered','0','0','0','0','0','0','0','1798768155527076','2319360336','5',NULL,NULL,NULL,'k','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'first','0'),
('9212986243006969920','256','1798768155529199','28780290485877454','28780290485877453','ordered','0','0','0','0','0','0','0','1798768155529199','3809209394','6',NULL,NULL,NULL,'k',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'staged','0'),
('9212986243006969920','257','1798768155527076','28780290485877450','28780290485877448','ordered','0','0','0','0','0','0','0','1798768155527076','2770899174','7',NULL,NULL,NULL,'k','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'blocked','0'),
('9357101431082825696','255','1798768155521369','28780290485877446','28780290485877446','t','0','0','0','0','0','0','0','1798768155521369','2432014819','1','1798768155517529',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'1','0'),
('9857000989720948880','255','1798768155403362','28780290485877344','-28780290485877333','packed','0','0','0','2','4611686018427387904','0','0','1798768155403362','0','10',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'pack=1','1','','511'),
('11607493869884517872','250','1798768155377466','28780290485877307','28780290485877302','old.rich','5','0','0','0','0','0','0','1798768155377466','303037188','5','1767323045000006',NULL,NULL,NULL,NULL,'sender','app',NULL,NULL,NULL,NULL,NULL,'a%3Db%26c=100%25&n:int=-7&raw:bytes=%00%FE','v=1&host=host&content_type=application/octet-stream&correlation_id=c-1&message_id=m-1&type=rich&reply_to=replies&idempotency_key=key',NULL,x'00ff27c3a9','0'),
('11607493869884517872','255','1798768155367324','28780290485877299','28780290485877297','plain','0','1','0','2600929530209085709','1798771755368658','1','0','1798768155367324','1391659920','9',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'in flight','0'),
('11607493869884517872','255','1798768155377466','28780290485877308','28780290485877303','plain','0','0','0','0','0','0','0','1798768155377466','594456215','262157',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default','2','','0'),
('11607493869884517872','255','1798768155377466','28780290485877309','28780290485877304','plain','0','0','0','0','0','0','0','1798768155377466','1329317914','94',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&compression=zstd',NULL,x'28b52ffd04009d000060636f6d707265737365642c2001540c0328ff3af9fcb6','0'),
('11607493869884517872','255','1798768155377466','28780290485877310','28780290485877305','plain','0','0','0','0','0','0','0','1798768155377466','774546091','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&producer_id=producer&producer_epoch=3',NULL,'numbered','0'),
('11607493869884517872','255','1798771755377466','28780290485877311','28780290485877306','plain','0','0','0','0','0','0','0','1798768155377466','2539766611','7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,'delayed','0'),
('11607493869884517872','258','28780290485877317','28780290485877319','28780290485877318','plain','0','0','0','0','0','0','0','1798768155387664','2730749960','8',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default&transaction_id=open',NULL,'prepared','0'),
('11607493869884517872','259','1798768155369982','28780290485877298','28780290485877296','plain','0','1','0','0','0','0','0','1798768155367324','1729807869','4',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'vm','no good','queue=plain&reason=rejected&attempts=1&count=1&exchange=amq.default&topic=plain&at=2027-01-01T01:49:15.369982Z&error=no good',NULL,'v=1&host=vm&exchange=amq.default',NULL,'dead','0'),
('11607493869884518400','255','1798768155396504','28780290485877322','28780290485877321','plain','0','0','0','0','0','0','0','1798768155396504','17843758','6',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'v=1&host=vm&exchange=amq.default',NULL,x'61636d652773','0'),
('14672756366263563296','255','8105968155484003','28780290485877363','28780290485877362','parent','0','0','0','0','0','0','0','1798768155469341','2456728727','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'old.parent','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.workflow&content_type=application/json',NULL,'10','0'),
('14672756366263563328','255','8105968155482603','28780290485877372','28780290485877371','child','0','0','0','0','0','0','0','1798768155478886','2456728727','2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'old.child','vm',NULL,NULL,NULL,'v=1&host=vm&exchange=amq.workflow&content_type=application/json&message_id=parent:aab50ace-28780290485877362:child&root=aab50ace-28780290485877362&parent=aab50ace-28780290485877362',NULL,'10','0');
CREATE TABLE `mq_node` (
  `node_id` bigint NOT NULL,
  `host` varbinary(255) NOT NULL,
  `version` varbinary(255) NOT NULL DEFAULT '',
  `started_at` bigint NOT NULL,
  `alive_until` bigint NOT NULL,
  `draining` tinyint(1) NOT NULL DEFAULT '0',
  `schema_version` int NOT NULL DEFAULT '0',
  `trace_demand` int NOT NULL DEFAULT '0',
  PRIMARY KEY (`node_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_order_key` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `last_seq` bigint NOT NULL,
  `holders` int NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_key VALUES
('1758965909755377440',x'315a1049195c8171db8d8c1600','4503599627370497','1'),
('1758965909755377440',x'd173abd633b34bf5c2dd250801','9007199254741012','20'),
('9212986243006969920','k','2','1');
CREATE TABLE `mq_order_wait` (
  `queue_id` bigint unsigned NOT NULL,
  `order_key` varbinary(255) NOT NULL,
  `seq` bigint NOT NULL,
  `due_at` bigint NOT NULL,
  `row_id` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`order_key`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_order_wait VALUES
('9212986243006969920','k','2','1798768155527076','28780290485877450');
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
('default','open','','28780290485877317','pending',x'45179860916602ae778c25ee438ff93da38f4a2422d3ce4060336b771390037e',x'c6f4c5f7d8f08f33',x'f0dbf6f7cec5868ba101','','3600000000','15','0','1798768155387664','1798771755387664');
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
('default','producer','3','1','1798768155377466');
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
('717508495925948656','default','sum.end','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798768155406877','1798768155453818','0','1'),
('717508495925948672','default','sum.join','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798768155408391','1798768155453795','0','1'),
('717508495925948688','default','sum.right','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','1','0','0','9','0','0','1798768155409353','1798768155456547','0','1'),
('717508495925948704','default','sum.left','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=sum','0','0','0','9','0','0','1798768155410358','1798768155453833','0','1'),
('1758965909755377440','default','fair','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&fair=true&dead_retention=-1ns','0','0','0','9','1','0','1798768155506510','1798768155506510','0','0'),
('8786551653290325936','default','kept','v=2&default_retention=true&max_priority=-1&max_attempts=20&overflow=drop-head&dead_retention=-1ns&retain=1h0m0s','0','0','0','0','0','0','1798768155515518','1798768155515518','0','0'),
('9212986243006969920','default','ordered','v=2&default_retention=true&max_priority=9&max_attempts=20&max_length=10&overflow=drop-head&ordered=true&dead_retention=-1ns','0','0','0','9','1','0','1798768155524481','1798768155524481','0','0'),
('9357101431082825696','default','small','v=2&default_retention=true&max_priority=9&max_attempts=20&max_length=1&overflow=drop-head&dead_retention=-1ns','0','0','0','9','1','0','1798768155517841','1798768155517841','0','0'),
('9857000989720948880','default','packed','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns','0','0','0','9','0','0','1798768155401177','1798768155401177','0','0'),
('11607493869884517872','default','plain','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns&trace=all','0','0','0','9','0','0','1798768155358840','1798768156368389','1798768158368389','0'),
('11607493869884518400','acme','plain','v=2&default_retention=true&max_priority=9&max_attempts=20&overflow=drop-head&dead_retention=-1ns','0','0','0','9','0','0','1798768155391748','1798768155391748','0','0'),
('14672756366263563296','default','old.parent','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=old&workflow=parent&run_retention=720h0m0s','0','0','0','9','1','0','1798768155457725','1798768155505599','0','1'),
('14672756366263563328','default','old.child','v=2&default_retention=true&max_priority=9&max_attempts=-1&overflow=drop-head&dead_retention=-1ns&group=old&workflow=child&run_retention=720h0m0s','0','0','0','9','1','0','1798768155459408','1798768155505617','0','1');
CREATE TABLE `mq_replay` (
  `queue_id` bigint unsigned NOT NULL,
  `name` varbinary(255) NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `source_id` bigint unsigned NOT NULL,
  `since_at` bigint NOT NULL,
  `until_at` bigint NOT NULL,
  `after_due` bigint NOT NULL,
  `after_row` bigint NOT NULL,
  `replayed` bigint NOT NULL,
  `done` tinyint(1) NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`queue_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_replay VALUES
('9357101431082825696','half','t','8786551653290325936','1798768154515518','1798768155520899','1798768155517529','28780290485877442','1','0','1798768155521369');
CREATE TABLE `mq_run` (
  `queue_id` bigint unsigned NOT NULL,
  `run_id` varbinary(255) NOT NULL,
  `message_id` bigint NOT NULL,
  `phase` tinyint NOT NULL,
  `phase_at` bigint NOT NULL,
  `stop` tinyint NOT NULL,
  `started_at` bigint NOT NULL,
  `wakes` bigint NOT NULL,
  `listens` tinyint(1) NOT NULL,
  `has_children` tinyint(1) NOT NULL,
  `parent_queue` bigint unsigned NOT NULL,
  `parent_id` varbinary(255) NOT NULL,
  `parent_step` varbinary(255) NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `progress` blob,
  `result` mediumblob,
  PRIMARY KEY (`queue_id`,`run_id`),
  KEY `by_phase` (`queue_id`,`phase`,`phase_at`,`run_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run VALUES
('14672756366263563296','aab50ace-28780290485877362','28780290485877362','1','8105968155484003','0','1798768155469341','2','1','1','0','','','',NULL,NULL),
('14672756366263563328','parent:aab50ace-28780290485877362:child','28780290485877371','1','8105968155482603','0','1798768155478886','0','1','0','14672756366263563296','aab50ace-28780290485877362','child','',NULL,NULL);
CREATE TABLE `mq_run_signal` (
  `queue_id` bigint unsigned NOT NULL,
  `run_id` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `seq` bigint NOT NULL,
  `sent_at` bigint NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `payload` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`run_id`,`name`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run_signal VALUES
('14672756366263563296','aab50ace-28780290485877362','number','2','1798768155474453','','2');
CREATE TABLE `mq_run_step` (
  `queue_id` bigint unsigned NOT NULL,
  `message_id` bigint NOT NULL,
  `name` varbinary(255) NOT NULL,
  `seq` int NOT NULL,
  `kind` varbinary(16) NOT NULL,
  `state` varbinary(16) NOT NULL,
  `attempts` int NOT NULL,
  `node` varbinary(32) NOT NULL,
  `started_at` bigint NOT NULL,
  `due_at` bigint NOT NULL,
  `ended_at` bigint NOT NULL,
  `event` varbinary(2048) NOT NULL,
  `workflow` varbinary(255) NOT NULL,
  `child_id` varbinary(255) NOT NULL,
  `error` varbinary(2048) NOT NULL,
  `result` mediumblob NOT NULL,
  PRIMARY KEY (`queue_id`,`message_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_run_step VALUES
('14672756366263563296','28780290485877362','child','3','child','pending','0','6ebabc4605cd20a1','1798768155478866','0','0','','child','parent:aab50ace-28780290485877362:child','',''),
('14672756366263563296','28780290485877362','first','1','step','done','1','6ebabc4605cd20a1','1798768155473621','0','1798768155473634','','','','','"then"'),
('14672756366263563296','28780290485877362','used','2','wait','done','0','6ebabc4605cd20a1','1798768155476121','0','1798768155476122','signal:number','','','','1'),
('14672756366263563328','28780290485877371','go','1','wait','pending','0','6ebabc4605cd20a1','1798768155482598','0','0','signal:go,time','','','','');
CREATE TABLE `mq_schedule` (
  `tenant` varbinary(255) NOT NULL,
  `flow` varbinary(255) NOT NULL,
  `name` varbinary(255) NOT NULL,
  `timetable` varbinary(1024) NOT NULL,
  `done_until` bigint NOT NULL,
  `next_at` bigint NOT NULL,
  `paused` tinyint(1) NOT NULL DEFAULT '0',
  `catch_up` int NOT NULL DEFAULT '1',
  `topic` varbinary(255) NOT NULL DEFAULT '',
  `properties` blob,
  `headers` mediumblob,
  `body` mediumblob,
  `last_at` bigint NOT NULL DEFAULT '0',
  `last_id` varbinary(255) NOT NULL DEFAULT '',
  `last_error` varbinary(1024) NOT NULL DEFAULT '',
  PRIMARY KEY (`tenant`,`flow`,`name`),
  KEY `by_next` (`flow`,`next_at`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_schedule VALUES
('default','','leap','0 9 29 2 * in Europe/Berlin','1798768155523585','1835424000000000','0','3','due','content_type=a/b&order_key=k&priority=2','n:int=1',x'007469636b','0','','');
CREATE TABLE `mq_schema_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=22 DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_schema_version VALUES
('1','0','1','2027-01-01 01:49:15'),
('2','1','1','2027-01-01 01:49:15'),
('3','2','1','2027-01-01 01:49:15'),
('4','3','1','2027-01-01 01:49:15'),
('5','4','1','2027-01-01 01:49:15'),
('6','5','1','2027-01-01 01:49:15'),
('7','6','1','2027-01-01 01:49:15'),
('8','7','1','2027-01-01 01:49:15'),
('9','8','1','2027-01-01 01:49:15'),
('10','9','1','2027-01-01 01:49:15'),
('11','10','1','2027-01-01 01:49:15'),
('12','11','1','2027-01-01 01:49:15'),
('13','12','1','2027-01-01 01:49:15'),
('14','13','1','2027-01-01 01:49:15'),
('15','14','1','2027-01-01 01:49:15'),
('16','15','1','2027-01-01 01:49:15'),
('17','16','1','2027-01-01 01:49:15'),
('18','17','1','2027-01-01 01:49:15'),
('19','18','1','2027-01-01 01:49:15'),
('20','19','1','2027-01-01 01:49:15'),
('21','20','1','2027-01-01 01:49:15');
CREATE TABLE `mq_sequence` (
  `name` varbinary(32) NOT NULL,
  `next_value` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO mq_sequence VALUES
('message','28780290486139440'),
('queue','28780290488385');
CREATE TABLE `mq_shape` (
  `tenant` varbinary(255) NOT NULL,
  `queue` varbinary(255) NOT NULL,
  `digest` varbinary(64) NOT NULL,
  `shapes` mediumblob NOT NULL,
  `declared_at` bigint NOT NULL,
  `nodes` varbinary(2048) NOT NULL,
  PRIMARY KEY (`tenant`,`queue`,`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_tenant` (
  `name` varbinary(255) NOT NULL,
  `max_queues` bigint NOT NULL,
  `max_connections` bigint NOT NULL,
  `publish_rate` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_tenant VALUES
('acme','5','0','0','1798768155389003');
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
  `failed` tinyint(1) NOT NULL DEFAULT '1',
  PRIMARY KEY (`id`,`part`),
  KEY `by_age` (`written_at`),
  KEY `by_root` (`root_id`,`tenant`),
  KEY `by_correlation` (`correlation_id`,`tenant`),
  KEY `by_message` (`message_id`,`tenant`),
  KEY `by_order_key` (`order_key`,`tenant`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_trace VALUES
('28780290485877296','1841938591270248528','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353336373332342665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353336373332342671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383736383135353336393736322671756575653d706c61696e26686f73743d766d26617474656d70743d310a6b696e643d646561642661743d313739383736383135353336393938322671756575653d706c61696e26617474656d70743d3126726561736f6e3d72656a6563746564266572726f723d6e6f20676f6f64','1'),
('28780290485877297','1841938591270251600','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353336373332342665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353336373332342671756575653d706c61696e0a6b696e643d64656c6976657265642661743d313739383736383135353336393736322671756575653d706c61696e26686f73743d766d26617474656d70743d31','0'),
('28780290485877302','1841938591270254672','default','1798768155537351',NULL,'c-1','m-1',NULL,x'73746f7265645f61743d313739383736383135353337373436362665786368616e67653d616d712e746f70696326746f7069633d6f6c642e7269636826747970653d726963682673656e6465723d73656e646572266170705f69643d61707026686f73743d686f73740a6b696e643d726f757465642661743d313739383736383135353337373436362671756575653d706c61696e','0'),
('28780290485877303','1841938591270265936','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353337373436362665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353337373436362671756575653d706c61696e','0'),
('28780290485877304','1841938591270266960','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353337373436362665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353337373436362671756575653d706c61696e','0'),
('28780290485877305','1841938591270269008','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353337373436362665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353337373436362671756575653d706c61696e','0'),
('28780290485877306','1841938591270271056','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353337373436362665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353337373436362671756575653d706c61696e266475655f61743d31373938373731373535333737343636','0'),
('28780290485877318','1841938591270272080','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353338373636342665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353338373636342671756575653d706c61696e','0'),
('28780290485877321','1841938591270273104','acme','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353339363530342665786368616e67653d616d712e64656661756c7426746f7069633d706c61696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353339363530342671756575653d706c61696e','0'),
('28780290485877324','1841938591270280272','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b65640a6b696e643d72656d6f7665642661743d313739383736383135353430343433312671756575653d7061636b6564','0'),
('28780290485877325','1841938591270281296','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877326','1841938591270283344','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877327','1841938591270284368','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877328','1841938591270285392','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877329','1841938591270307920','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877330','1841938591270317136','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877331','1841938591270319184','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877332','1841938591270323280','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877333','1841938591270329424','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353430333336322665786368616e67653d616d712e64656661756c7426746f7069633d7061636b656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353430333336322671756575653d7061636b6564','0'),
('28780290485877354','1841938591270330448','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353432343933362665786368616e67653d616d712e746f70696326746f7069633d73756d6d616e6426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353432343933362671756575653d73756d2e72696768740a6b696e643d726f757465642661743d313739383736383135353432343933362671756575653d73756d2e6c6566740a6b696e643d64656c6976657265642661743d313739383736383135353432373033342671756575653d73756d2e6c656674266163746f723d73756d2e6c65667426686f73743d766d26617474656d70743d310a6b696e643d61636b65642661743d313739383736383135353432373339372671756575653d73756d2e6c65667426617474656d70743d31','0'),
('28780290485877359','1841938591270332496','default','1798768155537351','aab50ace-28780290485877354',NULL,NULL,NULL,x'73746f7265645f61743d3137393837363831353534323734383326706172656e743d61616235306163652d32383738303239303438353837373335342665786368616e67653d616d712e64656661756c7426746f7069633d73756d2e6a6f696e26686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353432373438332671756575653d73756d2e6a6f696e266475655f61743d31373938383534353535343237343833','0'),
('28780290485877362','1841938591270333520','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353436393334312665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353436393334312671756575653d6f6c642e706172656e740a6b696e643d64656c6976657265642661743d313739383736383135353437323334392671756575653d6f6c642e706172656e74266163746f723d6f6c642e706172656e7426686f73743d766d26617474656d70743d310a6b696e643d72656c65617365642661743d313739383736383135353437393934362671756575653d6f6c642e706172656e7426617474656d70743d31266475655f61743d383130353936383135353437333732370a6b696e643d64656c6976657265642661743d313739383736383135353438333130312671756575653d6f6c642e706172656e74266163746f723d6f6c642e706172656e7426686f73743d766d26617474656d70743d310a6b696e643d72656c65617365642661743d313739383736383135353438333632312671756575653d6f6c642e706172656e7426617474656d70743d31266475655f61743d38313035393638313535343834303033','0'),
('28780290485877365','1841938591270334544','default','1798768155537351',NULL,NULL,'aab50ace-28780290485877362',NULL,x'73746f7265645f61743d313739383736383135353437303732372665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426747970653d7369676e616c3a6e756d62657226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353437303732372671756575653d6f6c642e706172656e740a6b696e643d61636b65642661743d313739383736383135353437303732372671756575653d6f6c642e706172656e74','0'),
('28780290485877368','1841938591270335568','default','1798768155537351',NULL,NULL,'aab50ace-28780290485877362',NULL,x'73746f7265645f61743d313739383736383135353437343435332665786368616e67653d616d712e776f726b666c6f7726746f7069633d706172656e7426747970653d7369676e616c3a6e756d62657226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353437343435332671756575653d6f6c642e706172656e740a6b696e643d61636b65642661743d313739383736383135353437343435332671756575653d6f6c642e706172656e74','0'),
('28780290485877371','1841938591270336592','default','1798768155537351','aab50ace-28780290485877362',NULL,'parent:aab50ace-28780290485877362:child',NULL,x'73746f7265645f61743d3137393837363831353534373838383626706172656e743d61616235306163652d32383738303239303438353837373336322665786368616e67653d616d712e776f726b666c6f7726746f7069633d6368696c6426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353437383838362671756575653d6f6c642e6368696c640a6b696e643d64656c6976657265642661743d313739383736383135353438313836302671756575653d6f6c642e6368696c64266163746f723d6f6c642e6368696c6426686f73743d766d26617474656d70743d310a6b696e643d72656c65617365642661743d313739383736383135353438323630352671756575653d6f6c642e6368696c6426617474656d70743d31266475655f61743d38313035393638313535343832363033','0'),
('28780290485877374','1841938591270348880','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353530393436322665786368616e67653d616d712e746f70696326746f7069633d6564697426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353530393436322671756575653d66616972','0'),
('28780290485877375','1841938591270349904','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353530393436322665786368616e67653d616d712e746f70696326746f7069633d6564697426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353530393436322671756575653d66616972266475655f61743d31373938373731373535353039343632','0'),
('28780290485877380','1841938591270350928','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877381','1841938591270351952','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877382','1841938591270355024','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877383','1841938591270356048','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877384','1841938591270357072','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877385','1841938591270358096','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877386','1841938591270359120','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877387','1841938591270360144','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877388','1841938591270363216','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877389','1841938591270364240','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877390','1841938591270365264','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877391','1841938591270370384','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877392','1841938591270371408','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877393','1841938591270372432','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877394','1841938591270373456','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877395','1841938591270374480','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877396','1841938591270375504','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877397','1841938591270376528','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877398','1841938591270377552','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877399','1841938591270378576','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353531333836322665786368616e67653d616d712e64656661756c7426746f7069633d6661697226686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353531333836322671756575653d66616972','0'),
('28780290485877446','1841938591270379600','default','1798768155537351',NULL,NULL,NULL,NULL,x'73746f7265645f61743d313739383736383135353532313336392665786368616e67653d616d712e64656661756c7426746f7069633d7426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353532313336392671756575653d736d616c6c','0'),
('28780290485877447','1841938591270380624','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353532373037362665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353532373037362671756575653d6f726465726564','0'),
('28780290485877448','1841938591270381648','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353532373037362665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d726f757465642661743d313739383736383135353532373037362671756575653d6f726465726564','0'),
('28780290485877453','1841938591270382672','default','1798768155537351',NULL,NULL,NULL,'k',x'73746f7265645f61743d313739383736383135353532393139392665786368616e67653d616d712e64656661756c7426746f7069633d6f72646572656426686f73743d766d0a6b696e643d6f6666657265642661743d313739383736383135353532393139392671756575653d6f726465726564','0');
CREATE TABLE `mq_trace_cut` (
  `failures` tinyint(1) NOT NULL,
  `cut_at` bigint NOT NULL,
  PRIMARY KEY (`failures`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_trace_gap` (
  `slot` bigint NOT NULL,
  `level` tinyint NOT NULL,
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE `mq_unread` (
  `tenant` varbinary(255) NOT NULL,
  `topic` varbinary(255) NOT NULL,
  `since` bigint NOT NULL,
  PRIMARY KEY (`tenant`,`topic`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_user` (
  `name` varbinary(255) NOT NULL,
  `role` varbinary(32) NOT NULL,
  `password_hash` varbinary(255) NOT NULL,
  `grants` mediumblob NOT NULL,
  `revision` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
CREATE TABLE `mq_wiring` (
  `tenant` varbinary(255) NOT NULL,
  `message_id` varbinary(255) NOT NULL,
  `flow` varbinary(255) NOT NULL,
  `revision` bigint NOT NULL DEFAULT '0',
  `history` mediumblob,
  `version` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`tenant`,`message_id`,`flow`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
INSERT INTO mq_wiring VALUES
('default','','old','7570096251906595418',x'507f03010107686973746f727901ff800001050107576972696e677301ff900001055465726d7301ff96000109416e6e6f756e63656401ff9400010352616e01020001074c656176696e6701ff840000001eff8f0201010f5b5d6465706c6f792e576972696e6701ff900001ff8e000017ff8d04010106576972696e6701ff8e00010c01ff82000038ff81030102ff820001040106546f7069637301ff840001054c696e6b7301ff8a0001044a6f696e010200010656616c75657301ff8c00000016ff83020101085b5d737472696e6701ff8400010c00001cff890201010d5b5d6465706c6f792e4c696e6b01ff8a0001ff86000026ff85030101044c696e6b01ff860001020105506c61636501ff8800010453696465010400000027ff8703010105506c61636501ff8800010201055175657565010c000105546f706963010c00000036ff8b0301010656616c75657301ff8c000103010554616b6573010c0001065969656c6473010c000108526573686170656401020000001cff950201010d5b5d6465706c6f792e7465726d01ff960001ff92000035ff91030101047465726d01ff92000103010756657273696f6e010400010553696e636501ff94000106556e7375726501ff9400000010ff930501010454696d6501ff9400000028ff80010102096f6c642e6368696c640400000a6f6c642e706172656e740400000101010200020100','0'),
('default','','sum','8036554825512602931',x'507f03010107686973746f727901ff800001050107576972696e677301ff900001055465726d7301ff96000109416e6e6f756e63656401ff9400010352616e01020001074c656176696e6701ff840000001eff8f0201010f5b5d6465706c6f792e576972696e6701ff900001ff8e000017ff8d04010106576972696e6701ff8e00010c01ff82000038ff81030102ff820001040106546f7069637301ff840001054c696e6b7301ff8a0001044a6f696e010200010656616c75657301ff8c00000016ff83020101085b5d737472696e6701ff8400010c00001cff890201010d5b5d6465706c6f792e4c696e6b01ff8a0001ff86000026ff85030101044c696e6b01ff860001020105506c61636501ff8800010453696465010400000027ff8703010105506c61636501ff8800010201055175657565010c000105546f706963010c00000036ff8b0301010656616c75657301ff8c000103010554616b6573010c0001065969656c6473010c000108526573686170656401020000001cff950201010d5b5d6465706c6f792e7465726d01ff960001ff92000035ff91030101047465726d01ff92000103010756657273696f6e010400010553696e636501ff94000106556e7375726501ff9400000010ff930501010454696d6501ff94000000fe0157ff800101040873756d2e6c65667401010773756d6d616e64010101010873756d2e6a6f696e00010200020118696e74206173206170706c69636174696f6e2f6a736f6e3b0118696e74206173206170706c69636174696f6e2f6a736f6e3b00000973756d2e726967687401010773756d6d616e64010101010873756d2e6a6f696e00010400020118696e74206173206170706c69636174696f6e2f6a736f6e3b0118696e74206173206170706c69636174696f6e2f6a736f6e3b00000873756d2e6a6f696e020101010773756d2e656e6400000101010130696e74206173206170706c69636174696f6e2f6a736f6e3b696e74206173206170706c69636174696f6e2f6a736f6e3b011b737472696e67206173206170706c69636174696f6e2f6a736f6e3b00000773756d2e656e6404011b737472696e67206173206170706c69636174696f6e2f6a736f6e3b00000101010200020100','0');
